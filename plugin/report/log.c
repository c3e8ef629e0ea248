// SPDX-License-Identifier: GPL-2.0-only
#include <stdarg.h>
#include <stdio.h>

#include "report/log.h"

#define MAX_LINE 4096

size_t printable_len(const char *text)
{
	const u8 *bytes = (const u8 *)text;
	size_t len = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;

	if (bytes[0] < 0x80)
		return !is_control(text[0]);
	/* Terminals obey U+0080 to U+009F too, and may take stray bytes for them. */
	if (bytes[0] < 0xc2 || bytes[0] > 0xf4 ||
	    ((bytes[0] == 0xc2 || bytes[0] == 0xe0) && bytes[1] < 0xa0))
		return 0;
	for (size_t i = 1; i < len; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
	}
	return len;
}

void log_line(const struct perf_fdo_opts *host, enum perf_fdo_log_level level, const char *fmt, ...)
{
	char raw[MAX_LINE], line[MAX_LINE * (sizeof("\\xff") - 1)], *out = line;
	va_list args;

	if (!host->log)
		return;
	va_start(args, fmt);
	vsnprintf(raw, sizeof(raw), fmt, args);
	va_end(args);

	for (const char *in = raw; *in;) {
		size_t len = printable_len(in);

		if (len)
			out = mempcpy(out, in, len);
		else
			out += snprintf(out, sizeof("\\xff"), "\\x%02x", (u8)*in);
		in += len ?: 1;
	}
	*out = '\0';
	host->log(host->ctx, level, line);
}

void log_findings(const struct perf_fdo_opts *host, const struct diag *diag)
{
	for (int i = 0; i < NR_FINDINGS; i++) {
		const struct finding_info *info = &finding_table[i];
		const char *first = diag->findings[i].first;
		u64 count = diag->findings[i].count;

		if (!count)
			continue;
		log_line(host,
			 info->severity == SEVERITY_WARNING ? PERF_FDO_LOG_WARNING :
							      PERF_FDO_LOG_DETAIL,
			 "%s: %s%s%s%s%s; %s [%s]", info->cause, grouped(count).str,
			 *first ? " (" : "", *first && count > 1 ? "first: " : "", first,
			 *first ? ")" : "", info->remedy, info->name);
	}
}

void append(char *buf, size_t size, const char *fmt, ...)
{
	size_t len = strlen(buf);
	va_list args;

	va_start(args, fmt);
	vsnprintf(buf + len, size - len, fmt, args);
	va_end(args);
}

struct number_text grouped(u64 number)
{
	struct number_text text = {};
	char digits[21], *out = text.str;
	int nr = snprintf(digits, sizeof(digits), "%" PRIu64, number);

	for (int i = 0; i < nr; i++) {
		if (i && (nr - i) % 3 == 0)
			*out++ = ',';
		*out++ = digits[i];
	}
	return text;
}
