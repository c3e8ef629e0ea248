/* SPDX-License-Identifier: GPL-2.0-only */
/* What was inlined where in one function: a tree of scopes, and the innermost one by address. */
#ifndef PERF_FDO_BINARY_SCOPES_H
#define PERF_FDO_BINARY_SCOPES_H

#include <elfutils/libdw.h>

#include "base/vec.h"

#define MAX_DIE_DEPTH 1024

/* The function itself, or an inlined call. */
struct scope {
	const char *name; /* "" if unknown */
	u32 decl_line;
	u32 caller; /* its index; the function itself is scope 0 */
	u32 call_line;
	u32 call_discriminator;
};

/* Runs up to the start of the next span. */
struct scope_span {
	u64 start;
	u32 scope;
};

struct scopes {
	vec(struct scope) list;
	vec(struct scope_span) spans;
};

/* Returns -EBADMSG if the entries are damaged or nested too deeply. */
int scopes__load(struct scopes *scopes, Dwarf_Die *function);
void scopes__exit(struct scopes *scopes);

static inline u32 scopes__at(const struct scopes *scopes, u64 address)
{
	const struct scope_span *span = vec__floor(&scopes->spans, start, address);

	return span ? span->scope : 0;
}

/* The linkage name, else the plain one, else "". */
const char *die_name(Dwarf_Die *die);

#endif
