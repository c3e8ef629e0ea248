// SPDX-License-Identifier: GPL-2.0-only
#include "tracer.h"

#include <string.h>
#include <sys/param.h>

#include "signals.h"
#include "util.h"

#define ENTRY_MISPREDICTED 1
#define ENTRY_PREDICTED 2

void tracer__init(struct tracer *tracer, struct task *task)
{
	memset(tracer, 0, sizeof(*tracer));
	tracer->task = task;
	tracer->countdown = shared->sampling.period;
}

/* Out of line, to keep the record off the stack of the path for every branch. */
static __attribute__((noinline)) void tracer__sample(struct tracer *tracer, uint64_t ip)
{
	uint64_t nr = MIN(tracer->pushed, shared->sampling.depth);
	struct record record;

	tracer->countdown = shared->sampling.period;
	if (shared->samples_due++ >= shared->sampling.max_samples)
		return;

	record__sample(&record, tracer->task->id, ip, nr);
	for (uint64_t age = 1; age <= nr; age++)
		record__add(&record, &tracer->stack[(tracer->pushed - age) % DEPTH_MAX],
			    sizeof(struct entry));
	shared__emit(&record);
}

static inline void tracer__take(struct tracer *tracer, const struct branch *branch, uint64_t to)
{
	bool predicted = predictor__taken(&tracer->predictor, branch, to);

	tracer->stack[tracer->pushed++ % DEPTH_MAX] = (struct entry){
		.from = branch->address,
		.to = to,
		.flags = predicted ? ENTRY_PREDICTED : ENTRY_MISPREDICTED,
	};
	task__count_branch(tracer->task);
	if (unlikely(!--tracer->countdown))
		tracer__sample(tracer, to);
}

/*
 * Entering and leaving a handler both empty the stack: entries on either side
 * would claim that the code between them ran. A branch that the signal cut off
 * from its target is settled when the handler returns there.
 */
static void tracer__enter_signal(struct tracer *tracer, const struct branch *pending)
{
	tracer->interrupted[tracer->signals++ % TRACER_NESTED_SIGNALS] = pending;
	tracer->pushed = 0;
}

void tracer__return_from_signal(struct tracer *tracer)
{
	unsigned int slot = --tracer->signals % TRACER_NESTED_SIGNALS;

	tracer->pending = tracer->interrupted[slot];
	tracer->interrupted[slot] = NULL;
	tracer->pushed = 0;
}

/* Handles a block that no direct branch accounts for. */
static inline void tracer__arrive(struct tracer *tracer, const struct branch *branch,
				  uint64_t address)
{
	if (unlikely(signals__may_be_handler(address)) && signals__delivered(address)) {
		tracer__enter_signal(tracer, branch);
		return;
	}
	if (!branch)
		return;
	/* It faulted and starts again; but in recursion a return may reach itself. */
	if (address == branch->address && branch->kind != BRANCH_RETURN)
		return;
	if (branch->direct)
		tracer->pushed = 0; /* a handler sent the thread elsewhere */
	else
		tracer__take(tracer, branch, address);
}

void tracer__enter_block(struct tracer *tracer, uint64_t address)
{
	const struct branch *branch = tracer->pending;

	tracer->pending = NULL;
	if (branch && branch->kind == BRANCH_CONDITIONAL && address == branch->next)
		predictor__direction(&tracer->predictor, branch, false);
	else if (branch && branch->direct && address == branch->target)
		tracer__take(tracer, branch, address);
	else
		tracer__arrive(tracer, branch, address);
}
