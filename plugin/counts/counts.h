/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Counts are all that writing needs to know of reading. They hold traces as they were recorded,
 * unchecked, so counting needs no binary and costs one hash lookup per branch.
 */
#ifndef PERF_FDO_COUNTS_COUNTS_H
#define PERF_FDO_COUNTS_COUNTS_H

#include "filter/stack.h"

#define MAX_TRACES (64 * MiB)

/* What only a later step can settle. Each takes one of a location's spare bits. */
#define TRACE_NEWEST BIT(LOCATION_BITS) /* among the two newest entries of its stack */
#define TRACE_MAYBE_DOUBLE BIT(LOCATION_BITS + 1) /* the next newer entry is the same branch */
#define TRACE_JOINED BIT(LOCATION_BITS + 2) /* an entry was removed from its range */
#define TRACE_MARKS (TRACE_NEWEST | TRACE_MAYBE_DOUBLE | TRACE_JOINED)

/* A taken branch, and the range from its target to the source of the next one. */
struct trace {
	u64 from, to;
	u64 marked_end; /* the next source, or BINARY_NONE; and the marks */
	u64 count, mispredicts;
};

struct counts {
	vec(struct trace) traces; /* in the order first seen */
	u32 *slots; /* an open hash table of indexes plus one */
	unsigned int slot_bits;
	struct diag *diag;
};

int counts__add_stack(struct counts *counts, const struct stack *stack);
void counts__exit(struct counts *counts);

/* Adds to each binary's ->nr_branches, and returns the number of branches with a target. */
u64 counts__tally(const struct counts *counts, struct binaries *binaries);

static inline u64 trace__end(const struct trace *trace)
{
	return trace->marked_end & ~TRACE_MARKS;
}

#endif
