/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The branch-recording hardware of one thread: a stack of the latest taken
 * branches, and a counter that samples it.
 *
 * A branch instruction announces itself just before it runs, and the block that
 * runs next shows where it went. Blocks that end for any other reason (a page
 * boundary, a rep prefix, a system call) announce nothing, so leave no entry.
 */
#ifndef EMULATOR_TRACER_H
#define EMULATOR_TRACER_H

#include "predictor.h"
#include "shared.h"

#define TRACER_NESTED_SIGNALS 16

/* struct perf_branch_entry, with its bit fields as one word. */
struct entry {
	uint64_t from, to, flags;
};

struct tracer {
	const struct branch *pending; /* has run; its outcome is not yet seen */
	struct task *task;
	uint64_t countdown; /* taken branches until the next sample */
	uint64_t pushed; /* entries since the stack was last empty */
	unsigned int signals; /* entered, less those returned from */
	const struct branch *interrupted[TRACER_NESTED_SIGNALS];
	struct predictor predictor;
	struct entry stack[DEPTH_MAX];
};

/* Starts afresh, counting for @task. */
void tracer__init(struct tracer *tracer, struct task *task);
void tracer__enter_block(struct tracer *tracer, uint64_t address);
void tracer__return_from_signal(struct tracer *tracer);

/* @branch must stay valid for the life of the thread. */
static inline void tracer__reach_branch(struct tracer *tracer, const struct branch *branch)
{
	__builtin_prefetch(branch);
	tracer->pending = branch;
}

#endif /* EMULATOR_TRACER_H */
