/* SPDX-License-Identifier: GPL-2.0-only */
/* What a single stack is worth, for a host that must decide about each sample at once. */
#ifndef PERF_FDO_FILTER_WORTH_H
#define PERF_FDO_FILTER_WORTH_H

#include "binary/referee.h"
#include "filter/stack.h"

struct worth {
	u32 nr_valid; /* entries */
	u32 nr_faults; /* entries and ranges */
};

/* Builds @stack, and notes its findings in @diag. */
int worth__measure(struct worth *worth, struct stack *stack, const struct sample *sample,
		   const struct quirks *quirks, struct resolver *resolver, struct referee *referee,
		   struct diag *diag);

#endif
