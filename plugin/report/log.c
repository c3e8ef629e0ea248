// SPDX-License-Identifier: GPL-2.0-only
#include <stdarg.h>
#include <stdio.h>

#include "report/log.h"

#define MAX_LINE 4096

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

struct finding_text finding__text(const struct diag *diag, enum finding finding)
{
	const struct finding_info *info = &finding_table[finding];
	const char *first = diag->findings[finding].first;
	u64 count = diag->findings[finding].count;
	bool is_list = diag->findings[finding].is_list;
	struct finding_text text = {};

	append(text.str, sizeof(text.str), "%s: %s", info->cause,
	       is_list ? first : grouped(count).str);
	if (*first && !is_list)
		append(text.str, sizeof(text.str), " (%s%s)", count > 1 ? "first: " : "", first);
	append(text.str, sizeof(text.str), "; %s [%s]", info->remedy, info->name);
	return text;
}

void log_findings(const struct perf_fdo_opts *host, struct diag *diag)
{
	static const enum perf_fdo_log_level levels[] = {
		[SEVERITY_NOTE] = PERF_FDO_LOG_DETAIL,
		[SEVERITY_NOTICE] = PERF_FDO_LOG_SUMMARY,
		[SEVERITY_WARNING] = PERF_FDO_LOG_WARNING,
	};

	for (int i = 0; i < NR_FINDINGS; i++) {
		if (diag->findings[i].count != diag->findings[i].nr_logged)
			log_line(host, levels[finding_table[i].severity], "%s",
				 finding__text(diag, i).str);
		diag->findings[i].nr_logged = diag->findings[i].count;
	}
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
