/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An order of functions in which callers come before their callees. Where they call each other in
 * a circle, it is the hottest calls that keep their direction.
 */
#ifndef PERF_FDO_PROFILE_LLVM_ORDER_H
#define PERF_FDO_PROFILE_LLVM_ORDER_H

#include "base/vec.h"

/* Functions are numbers from 0. */
struct call_edge {
	u32 caller, callee;
	u64 weight;
};

typedef vec(struct call_edge) call_edges;

/*
 * Fills @order with all @nr functions. It adds up like @edges in place, and ignores those that
 * weigh no more than @cold.
 */
int order_callers_first(u32 *order, u32 nr, call_edges *edges, u64 cold);

#endif
