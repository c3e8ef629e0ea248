/* SPDX-License-Identifier: GPL-2.0-only */
/* A sample's branch stack with its addresses resolved and the hardware's noise removed. */
#ifndef PERF_FDO_FILTER_STACK_H
#define PERF_FDO_FILTER_STACK_H

#include "filter/spaces.h"
#include "libperf-glue/sample.h"

struct stack_entry {
	u64 from, to; /* locations */
	bool mispredicted;
	bool joined; /* an entry between this and the next newer one was removed */
};

struct stack {
	size_t nr;
	bool has_ranges; /* the code between two entries ran without another taken branch */
	struct stack_entry entries[MAX_BRANCHES]; /* newest first */
};

/* Leaves @stack empty, with a finding, if @sample has nothing to count. */
int stack__build(struct stack *stack, const struct sample *sample, struct spaces *spaces,
		 struct diag *diag);

#endif
