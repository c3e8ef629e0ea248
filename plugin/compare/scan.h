/* SPDX-License-Identifier: GPL-2.0-only */
/* Lines of untrusted text. As with any cursor, a mistake sets ->overrun for a later check. */
#ifndef PERF_FDO_COMPARE_SCAN_H
#define PERF_FDO_COMPARE_SCAN_H

#include "compare/reader.h"

/*
 * Takes the next line that is neither blank nor a comment, without the white space at its end.
 * Returns false if there is none.
 */
bool reading__next_line(struct reading *reading, struct cursor *line);

/* Fails with -EBADMSG, and names the latest line. */
int reading__bad_line(const struct reading *reading, const char *fault);

/* The first line that reading__next_line() would give, or a failed cursor. */
struct cursor scan__first_line(struct cursor text);

/* Steps over @text if that comes next. */
bool scan__accept(struct cursor *c, const char *text);
void scan__expect(struct cursor *c, const char *text);
size_t scan__spaces(struct cursor *c);

/* @base is 10 or 16. There must be a digit, and no overflow. */
u64 scan__number(struct cursor *c, unsigned int base);

/* Splits off all before the first @stop, or else all. */
struct cursor scan__until(struct cursor *c, char stop);

/* Removes a colon and a decimal number from the end. */
u64 scan__last_number(struct cursor *c);

/* Whether all was read, without a mistake. */
static inline bool scan__is_done(const struct cursor *c)
{
	return !c->left && !c->overrun;
}

#endif
