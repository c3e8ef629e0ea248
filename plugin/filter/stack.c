// SPDX-License-Identifier: GPL-2.0-only
#include "filter/stack.h"

static size_t resolve_entries(struct stack_entry *entries, const struct sample *sample,
			      struct spaces *spaces)
{
	const struct branch *branch = sample->branches, *end = branch + sample->nr_branches;
	struct stack_entry *entry = entries;
	struct translation last = {};
	bool joined = false;

	for (; branch < end; branch++) {
		if (unlikely(branch__on_wrong_path(branch))) {
			joined = true;
			continue;
		}
		/* In this order, each address is usually in the mapping of the one before. */
		entry->to = spaces__resolve(spaces, &last, branch->to);
		entry->from = spaces__resolve(spaces, &last, branch->from);
		entry->mispredicted = branch__mispredicted(branch);
		entry->joined = joined;
		entry++;
		joined = false;
	}
	return entry - entries;
}

int stack__build(struct stack *stack, const struct sample *sample, struct spaces *spaces,
		 struct diag *diag)
{
	enum stack_kind kind = sample->event->stack_kind;

	stack->nr = 0;
	if (!sample->nr_branches || kind == STACK_OPEN_CALLS) {
		diag__note(diag,
			   sample->nr_branches ? FINDING_CALL_STACK_MODE : FINDING_NO_BRANCH_STACK,
			   1);
		return 0;
	}
	stack->has_ranges = kind == STACK_HISTORY;
	diag__note(diag, FINDING_FILTERED_STACK, !stack->has_ranges);

	spaces__focus(spaces, sample->pid, sample->time);
	stack->nr = resolve_entries(stack->entries, sample, spaces);
	diag__note(diag, FINDING_WRONG_PATH, sample->nr_branches - stack->nr);
	return spaces->error;
}
