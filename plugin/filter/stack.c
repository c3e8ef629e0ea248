// SPDX-License-Identifier: GPL-2.0-only
#include "filter/stack.h"

static size_t resolve_entries(struct stack_entry *entries, const struct sample *sample,
			      struct spaces *spaces)
{
	const struct branch *branch = sample->branches, *end = branch + sample->nr_branches;
	struct stack_entry *entry = entries;
	u64 layout = spaces__focus(spaces, sample->pid, sample->time);
	const struct translation *last = &(struct translation){};
	bool joined = false;

	for (; branch < end; branch++) {
		struct branch raw = *branch;

		if (unlikely(branch__on_wrong_path(&raw))) {
			joined = true;
			continue;
		}
		/* A target is almost always in the mapping of the source that follows it. */
		if (unlikely(!translation__holds(last, raw.to)))
			last = spaces__lookup(spaces, layout, raw.to);
		entry->to = translation__apply(last, raw.to);
		last = spaces__lookup(spaces, layout, raw.from);
		entry->from = translation__apply(last, raw.from);
		entry->mispredicted = branch__mispredicted(&raw);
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

	stack->nr = resolve_entries(stack->entries, sample, spaces);
	diag__note(diag, FINDING_WRONG_PATH, sample->nr_branches - stack->nr);
	return spaces->error;
}
