// SPDX-License-Identifier: GPL-2.0-only
#include "sampler.h"

#include <sys/param.h>

#include "faults.h"

#define SKID_BRANCHES 3
#define BYTES_PER_CYCLE 8
#define MISPREDICTION_CYCLES 15

static const struct taken *history__at(const struct history *history, uint64_t index)
{
	return &history->ring[index % DEPTH_MAX];
}

/* Where the code that ran up to an entry starts; zero if that is not known. */
static uint64_t history__start_of(const struct history *history, uint64_t index)
{
	if (!index || history->pushed - index >= DEPTH_MAX || shared->sampling.filter != FILTER_ANY)
		return 0;
	return history__at(history, index - 1)->to;
}

static struct entry history__entry(const struct history *history, uint64_t index, uint64_t fields)
{
	const struct taken *taken = history__at(history, index);
	uint64_t from = taken->branch->address, start = history__start_of(history, index);
	uint64_t cycles = 1 + (start && start <= from ? (from - start) / BYTES_PER_CYCLE : 0) +
		(taken->predicted ? 0 : MISPREDICTION_CYCLES);
	uint64_t flags = entry__flags(entry__type(taken->branch), taken->predicted, cycles);

	return (struct entry){ from, taken->to, flags & fields };
}

/* The source, unless that is user code and only the kernel is sampled. */
static uint64_t sampled_end(const struct taken *taken)
{
	uint64_t from = taken->branch->address;

	return shared->sampling.kernel && !is_kernel_address(from) ? taken->to : from;
}

static void add_stack(struct record *record, const struct stack *stack, uint64_t top, uint64_t ip)
{
	if (shared->sampling.filter == FILTER_CALL_STACK) {
		/* The callchain of a program without frame pointers, and the ring's index. */
		const uint64_t words[] = { 2, PERF_CONTEXT_USER, ip, stack->nr,
					   top % shared->sampling.depth };

		record__add(record, words, sizeof(words));
	} else {
		record__add_u64(record, stack->nr);
	}
	for (size_t i = stack->nr; i--;)
		record__add(record, &stack->entries[i], sizeof(*stack->entries));
}

uint64_t sampler__sample(struct sampler *sampler, const struct history *history,
			 struct task_id task, uint64_t ip)
{
	const struct sampling *sampling = &shared->sampling;
	uint64_t fields = sampling->filter == FILTER_CALL_STACK ? 0 : sampling->cpu.flags;
	uint64_t nr = MIN(history->pushed - history->overwritten, sampling->depth);
	uint64_t oldest = history->pushed - nr;
	struct stack stack;

	stack.nr = nr;
	stack.frozen = true;
	for (size_t i = 0; i < nr; i++)
		stack.entries[i] = history__entry(history, oldest + i, fields);
	if (sampling->cpu.skid == SKID_BEFORE_STACK)
		ip = sampled_end(history__at(history, oldest));
	if (sampling->quirks)
		stack__add_faults(&stack, history__start_of(history, oldest), sampling,
				  &sampler->random);

	record__sample(&sampler->record, task, sampler->cpu, ip);
	add_stack(&sampler->record, &stack, history->pushed, ip);
	sampler->holding =
		sampling->cpu.skid == SKID_PAST_STACK && stack.frozen && sampling->period > 1;
	if (sampler->holding)
		return MIN(SKID_BRANCHES, sampling->period - 1);
	shared__emit(&sampler->record);
	return 0;
}

void sampler__release(struct sampler *sampler, uint64_t ip)
{
	sampler->holding = false;
	if (ip)
		record__move_sample(&sampler->record, ip);
	shared__emit(&sampler->record);
}
