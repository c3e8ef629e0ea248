// SPDX-License-Identifier: GPL-2.0-only
#include <stdarg.h>
#include <stdio.h>

#include "base/diag.h"

void diag__set_error(struct diag *diag, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	vsnprintf(diag->error, sizeof(diag->error), fmt, args);
	va_end(args);
}

void diag__note_at(struct diag *diag, enum finding finding, const char *fmt, ...)
{
	va_list args;

	if (diag->findings[finding].count++)
		return;
	va_start(args, fmt);
	vsnprintf(diag->findings[finding].first, sizeof(diag->findings[finding].first), fmt, args);
	va_end(args);
}
