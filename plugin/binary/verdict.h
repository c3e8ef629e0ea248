/* SPDX-License-Identifier: GPL-2.0-only */
/* Whether the machine code can have done what a recording claims. */
#ifndef PERF_FDO_BINARY_VERDICT_H
#define PERF_FDO_BINARY_VERDICT_H

#include "binary/code.h"

/* Stands for any address that is not in this binary. */
#define OUTSIDE UINT64_MAX

/* The source is a branch instruction that can go to @to, and an instruction starts there. */
bool branch_fits(struct code *code, u64 from, u64 to);

/* Execution can run from the instruction at @start to that at @end without a taken branch. */
bool range_fits(struct code *code, u64 start, u64 end);

#endif
