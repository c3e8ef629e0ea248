/* SPDX-License-Identifier: GPL-2.0-only */
/* Between counts that have other numbers for their binaries. @ids has the new one for each old. */
#ifndef PERF_FDO_COUNTS_RENUMBER_H
#define PERF_FDO_COUNTS_RENUMBER_H

#include "counts/counts.h"

/* Gives each of @nr_binaries BINARY_NONE, and what is no binary its own number. For free(). */
u32 *renumbering__new(size_t nr_binaries);

static inline u64 location__renumber(u64 location, const u32 *ids)
{
	return location__of(ids[location__binary(location)], location__offset(location));
}

static inline struct trace trace__renumber(struct trace trace, const u32 *ids)
{
	trace.from = location__renumber(trace.from, ids);
	trace.to = location__renumber(trace.to, ids);
	trace.marked_end =
		location__renumber(trace__end(&trace), ids) | (trace.marked_end & TRACE_MARKS);
	return trace;
}

int counts__add_traces(struct counts *counts, const struct counts *more, const u32 *ids);

/* Those of a binary that has no new number are left out. */
int counts__add_contexts(struct counts *counts, const struct counts *more, const u32 *ids);

#endif
