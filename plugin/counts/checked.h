/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The traces of one binary after each has been judged against the machine code, in link
 * addresses. A trace's branch and its range are judged apart, so only what is bad is dropped.
 */
#ifndef PERF_FDO_COUNTS_CHECKED_H
#define PERF_FDO_COUNTS_CHECKED_H

#include "binary/verdict.h"
#include "counts/counts.h"

struct checked_trace {
	u64 from, to; /* either may be OUTSIDE */
	u64 end; /* OUTSIDE if there is no range */
	u64 count, mispredicts;
	bool has_branch;
};

struct insn_count {
	u64 executed;
	u64 fallen_into; /* the part of that which came from the instruction before */
};

struct checked {
	struct code *code;
	vec(struct checked_trace) traces; /* distinct, by address */
	struct insn_count **by_routine; /* NULL for a routine that no trace touched */
	size_t nr_routines_hit;
};

/*
 * Fails with -EUNUSABLE if no trace is left, or so few fit that @code must be of another build.
 * checked__exit() is due even after a failure.
 */
int checked__init(struct checked *checked, const struct counts *counts, u32 binary,
		  struct code *code);
void checked__exit(struct checked *checked);

/* One count for each of the routine's instructions, or NULL. */
static inline const struct insn_count *checked__counts_of(const struct checked *checked,
							  const struct routine *routine)
{
	return checked->by_routine[routine - checked->code->routines.at];
}

static inline u64 checked__executed(const struct checked *checked, const struct place *place)
{
	const struct insn_count *counts = checked__counts_of(checked, place->routine);

	return counts ? counts[place->insn - place->routine->insns].executed : 0;
}

#endif
