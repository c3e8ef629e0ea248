// SPDX-License-Identifier: GPL-2.0-only
#include "filter/worth.h"

static u64 faults_so_far(const struct diag *diag)
{
	return diag__total(diag, EFFECT_DROPS_ENTRY) + diag__total(diag, EFFECT_REPAIRS_ENTRY) +
		diag__total(diag, EFFECT_GAP);
}

/* Only of some binaries are the offsets kept. */
static bool has_offset(const struct referee *referee, u64 location)
{
	u32 binary = location__binary(location);

	return binary >= FIRST_BINARY && binaries__get(referee->binaries, binary)->wanted;
}

static bool is_unmapped(u64 location)
{
	return location__binary(location) == BINARY_UNMAPPED;
}

/* Returns the referee's answer. */
static unsigned int worth__add_branch(struct worth *worth, const struct stack_entry *entry,
				      struct referee *referee)
{
	unsigned int answer = 0;

	if (entry->from == BINARY_NONE)
		return 0;
	if (has_offset(referee, entry->from))
		answer = referee__branch(referee, entry->from, entry->to);
	worth->nr_faults += answer || is_unmapped(entry->from) || is_unmapped(entry->to);
	worth->nr_valid +=
		answer != ANSWER_UNFIT && !(is_unmapped(entry->from) && is_unmapped(entry->to));
	return answer;
}

int worth__measure(struct worth *worth, struct stack *stack, const struct sample *sample,
		   const struct quirks *quirks, struct resolver *resolver, struct referee *referee,
		   struct diag *diag)
{
	u64 before = faults_so_far(diag);
	int err = stack__build(stack, sample, quirks, resolver, diag);
	unsigned int newer_answer = 0;

	*worth = (struct worth){ .nr_faults = faults_so_far(diag) - before };
	for (size_t i = 0; i < stack->nr && !err; i++) {
		const struct stack_entry *entry = &stack->entries[i];
		u64 end = entry->marked_end & ~TRACE_MARKS;
		bool ends_in_branch = !(entry->marked_end & (TRACE_ENDS_IN_TRAP | TRACE_ENDS_OPEN));
		unsigned int answer = worth__add_branch(worth, entry, referee);

		if (end && ends_in_branch && has_offset(referee, entry->to) &&
		    answer != ANSWER_UNFIT && newer_answer != ANSWER_UNFIT)
			worth->nr_faults +=
				!referee__range(referee, entry->to, end + newer_answer, END_BRANCH);
		newer_answer = answer;
	}
	return err ?: referee->error;
}
