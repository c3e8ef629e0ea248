// SPDX-License-Identifier: GPL-2.0-only
#include "counts/counts.h"

#define MIN_SLOT_BITS 14
#define BATCH 32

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

static inline void counts__add(struct counts *counts, const struct stack_entry *entry,
			       u64 marked_end, size_t slot)
{
	struct trace *trace;

	for (; likely(counts->slots[slot]); slot = next_slot(slot, counts->slot_bits)) {
		trace = &counts->traces.at[counts->slots[slot] - 1];
		if (likely(!((trace->from ^ entry->from) | (trace->to ^ entry->to) |
			     (trace->marked_end ^ marked_end)))) {
			trace->count++;
			trace->mispredicts += entry->mispredicted;
			return;
		}
	}
	counts->traces.at[counts->traces.nr++] =
		(struct trace){ entry->from, entry->to, marked_end, 1, entry->mispredicted };
	counts->slots[slot] = counts->traces.nr;
}

static inline u64 marked_end_of(const struct stack *stack, size_t i)
{
	const struct stack_entry *entry = &stack->entries[i], *newer = entry - 1;
	u64 marks = i < 2 ? TRACE_NEWEST : 0;
	bool same;

	if (unlikely(!i || !stack->has_ranges))
		return BINARY_NONE | marks;
	same = !((newer->from ^ entry->from) | (newer->to ^ entry->to));
	return newer->from | marks | same * TRACE_MAYBE_DOUBLE | entry->joined * TRACE_JOINED;
}

/* Each entry needs two dependent loads that miss the cache, so those of a batch are overlapped. */
static void counts__add_batch(struct counts *counts, const struct stack *stack, size_t first,
			      size_t nr)
{
	const struct stack_entry *entries = &stack->entries[first];
	u64 marked_end[BATCH];
	u32 slot[BATCH];

	for (size_t i = 0; i < nr; i++) {
		marked_end[i] = marked_end_of(stack, first + i);
		slot[i] = first_slot(entries[i].from, entries[i].to, marked_end[i],
				     counts->slot_bits);
		__builtin_prefetch(&counts->slots[slot[i]]);
	}
	for (size_t i = 0; i < nr; i++) {
		const struct trace *past = &counts->traces.at[counts->slots[slot[i]]];

		__builtin_prefetch((u8 *)past - 1);
		__builtin_prefetch(past - 1);
	}
	for (size_t i = 0; i < nr; i++)
		counts__add(counts, &entries[i], marked_end[i], slot[i]);
}

int counts__add_stack(struct counts *counts, const struct stack *stack)
{
	int err = counts__reserve(counts, stack->nr);

	for (size_t i = 0; i < stack->nr && !err; i += BATCH)
		counts__add_batch(counts, stack, i, min(stack->nr - i, BATCH));
	return err;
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
