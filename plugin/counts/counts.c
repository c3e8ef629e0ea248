// SPDX-License-Identifier: GPL-2.0-only
#include "counts/counts.h"

#define MIN_SLOT_BITS 14

/* A collision costs a mispredicted branch, and slots are small, so most stay empty. */
#define SLOTS_PER_TRACE 4

static inline size_t first_slot(u64 from, u64 to, u64 marked_end, unsigned int bits)
{
	u64 hash = from * 0x9e3779b97f4a7c15 + to * 0xc2b2ae3d27d4eb4f +
		   marked_end * 0xd6e8feb86659fd93;

	return hash >> (64 - bits);
}

static inline size_t next_slot(size_t slot, unsigned int bits)
{
	return (slot + 1) & (BIT(bits) - 1);
}

static int counts__rehash(struct counts *counts, unsigned int bits)
{
	u32 *slots = calloc(BIT(bits), sizeof(*slots));

	if (!slots)
		return -ENOMEM;
	for (size_t i = 0; i < counts->traces.nr; i++) {
		const struct trace *trace = &counts->traces.at[i];
		size_t slot = first_slot(trace->from, trace->to, trace->marked_end, bits);

		while (slots[slot])
			slot = next_slot(slot, bits);
		slots[slot] = i + 1;
	}
	free(counts->slots);
	counts->slots = slots;
	counts->slot_bits = bits;
	return 0;
}

/* Makes room beforehand, so that counting a stack neither allocates nor fails. */
static int counts__reserve(struct counts *counts, size_t more)
{
	size_t need = counts->traces.nr + more;
	unsigned int bits = max(counts->slot_bits, MIN_SLOT_BITS);

	if (need > MAX_TRACES)
		return diag__fail(counts->diag, E2BIG,
				  "more than %zu distinct traces; profile fewer binaries at once",
				  MAX_TRACES);
	while (BIT(bits) < need * SLOTS_PER_TRACE)
		bits++;
	if (bits != counts->slot_bits && counts__rehash(counts, bits))
		return -ENOMEM;
	return vec__reserve(&counts->traces, more);
}

static inline struct trace *counts__findnew(struct counts *counts, u64 from, u64 to, u64 marked_end)
{
	size_t slot = first_slot(from, to, marked_end, counts->slot_bits);
	struct trace *trace;

	for (; likely(counts->slots[slot]); slot = next_slot(slot, counts->slot_bits)) {
		trace = &counts->traces.at[counts->slots[slot] - 1];
		if (likely(!((trace->from ^ from) | (trace->to ^ to) |
			     (trace->marked_end ^ marked_end))))
			return trace;
	}

	trace = &counts->traces.at[counts->traces.nr++];
	*trace = (struct trace){ from, to, marked_end };
	counts->slots[slot] = counts->traces.nr;
	return trace;
}

static inline void counts__add(struct counts *counts, const struct stack_entry *entry,
			       u64 marked_end)
{
	struct trace *trace = counts__findnew(counts, entry->from, entry->to, marked_end);

	trace->count++;
	trace->mispredicts += entry->mispredicted;
}

/* The end of the range after @entry, which must not be the newest. */
static inline u64 marked_end_of(const struct stack *stack, const struct stack_entry *entry)
{
	const struct stack_entry *newer = entry - 1;
	bool same = !((newer->from ^ entry->from) | (newer->to ^ entry->to));

	if (unlikely(!stack->has_ranges))
		return BINARY_NONE;
	return newer->from | same * TRACE_MAYBE_DOUBLE | entry->joined * TRACE_JOINED;
}

int counts__add_stack(struct counts *counts, const struct stack *stack)
{
	const struct stack_entry *entries = stack->entries;
	int err = counts__reserve(counts, stack->nr);

	if (err || !stack->nr)
		return err;

	counts__add(counts, &entries[0], BINARY_NONE | TRACE_NEWEST);
	if (stack->nr > 1)
		counts__add(counts, &entries[1], marked_end_of(stack, &entries[1]) | TRACE_NEWEST);
	for (size_t i = 2; i < stack->nr; i++)
		counts__add(counts, &entries[i], marked_end_of(stack, &entries[i]));
	return 0;
}

void counts__tally(const struct counts *counts, struct binaries *binaries)
{
	vec_for_each(trace, &counts->traces) {
		u32 target = location__binary(trace->to);

		if (target >= FIRST_BINARY)
			binaries__get(binaries, target)->nr_branches += trace->count;
		else if (target == BINARY_UNMAPPED)
			diag__note(counts->diag, FINDING_UNMAPPED, trace->count);
	}
}

void counts__exit(struct counts *counts)
{
	vec__free(&counts->traces);
	free(counts->slots);
}
