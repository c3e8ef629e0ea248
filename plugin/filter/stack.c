// SPDX-License-Identifier: GPL-2.0-only
#include "filter/normalise.h"

/* Returns false if there is more to this stack than branches with ranges between them. */
static bool stack__resolve(struct stack *stack, const struct sample *sample, u64 odd_flags,
			   struct spaces *spaces)
{
	const struct branch *branch = sample->branches, *past = branch + sample->nr_branches;
	u64 layout = spaces__focus(spaces, sample->pid, sample->time), flags = 0, misfits = 0;
	const struct translation *last = spaces__lookup(spaces, layout, branch->to);
	struct stack_entry *entry = stack->entries;
	struct branch newer = { branch->to, ~branch->to };
	u64 end = translation__apply(last, branch->to);
	bool odd = false;

	for (; branch < past; branch++, entry++) {
		struct branch raw = *branch;
		bool same = !((raw.from ^ newer.from) | (raw.to ^ newer.to));

		/* A target is almost always in the mapping of the source that follows it. */
		if (unlikely(!translation__holds(last, raw.to))) {
			last = spaces__lookup(spaces, layout, raw.to);
			odd = true;
		}
		entry->to = translation__apply(last, raw.to);
		entry->marked_end = end | same * TRACE_MAYBE_DOUBLE;
		entry->mispredicted = raw.flags & BRANCH_MISPREDICTED;
		last = spaces__lookup(spaces, layout, raw.from);
		entry->from = end = translation__apply(last, raw.from);

		flags |= raw.flags;
		misfits |= (newer.from - raw.to) | ((raw.from ^ raw.to) & KERNEL_START);
		odd |= end < location__of(FIRST_BINARY, 0);
		newer = raw;
	}
	stack->entries[0].marked_end = BINARY_NONE;
	stack->nr = sample->nr_branches;
	stack->nr_ranges = stack->nr - 1;
	stack->flags = flags;
	return !odd && misfits < MAX_RANGE && !(flags & odd_flags) &&
		stack->entries[0].to >= location__of(FIRST_BINARY, 0);
}

/* Only the low bit of the field tells a wrong path, and one kind of right path has it too. */
static bool has_wrong_path(const struct stack *stack, const struct sample *sample)
{
	bool found = false;

	for (size_t i = 0; stack->flags & BRANCH_SPEC_WRONG_PATH && i < sample->nr_branches; i++)
		found |= branch__on_wrong_path(&sample->branches[i]);
	return found;
}

/* In the kernel, the type of an entry and the place of the sample matter as well. */
static bool has_interrupts(const struct stack *stack, const struct sample *sample)
{
	const u64 exception_types = 8ULL << BRANCH_TYPE_SHIFT;

	return is_kernel_address(sample->branches->to) &&
		(stack->flags & exception_types || !is_kernel_address(sample->ip));
}

/* Of a doubled pair it is the older entry that counts, but its range that gives the pair away. */
static void stack__mark_newest(struct stack *stack, struct diag *diag)
{
	struct stack_entry *top = stack->entries;
	bool mispredicted = top->mispredicted;

	top->marked_end |= TRACE_NEWEST;
	if (stack->nr < 2 || !(top[1].marked_end & TRACE_MAYBE_DOUBLE))
		return;
	diag__note(diag, FINDING_REPEATED_TOP, 1);
	top[1].marked_end |= TRACE_NEWEST;
	top->mispredicted = top[1].mispredicted;
	top[1].mispredicted = mispredicted;
}

int stack__build(struct stack *stack, const struct sample *sample, const struct quirks *quirks,
		 struct spaces *spaces)
{
	struct diag *diag = spaces->header->input->diag;
	bool is_plain;

	stack->nr = stack->nr_ranges = stack->flags = stack->is_normalised = 0;
	if (!sample->nr_branches || sample->event->stack_kind == STACK_OPEN_CALLS)
		return 0;

	is_plain = stack__resolve(stack, sample, quirks->no_edge_flags, spaces);
	if (!is_plain || quirks->always_normalise || has_wrong_path(stack, sample) ||
	    has_interrupts(stack, sample))
		stack__normalise(stack, sample, quirks, spaces);
	if (stack->nr)
		stack__mark_newest(stack, diag);
	return spaces->error;
}
