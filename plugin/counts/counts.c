// SPDX-License-Identifier: GPL-2.0-only
#include "counts/counts.h"

#define MIN_SLOT_BITS 14

/* A collision costs a mispredicted branch, and slots are small, so most stay empty. */
#define SLOTS_PER_TRACE 3

static inline size_t first_slot(u64 from, u64 to, u64 marked_end, unsigned int bits)
{
	u64 hash = from + (to << 21 | to >> 43) + (marked_end << 42 | marked_end >> 22);

	return (hash * 0x9e3779b97f4a7c15) >> (64 - bits);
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

static inline bool trace__is(const struct trace *trace, const struct stack_entry *entry)
{
	return trace->marked_end == entry->marked_end && trace->from == entry->from &&
		trace->to == entry->to;
}

static noinline struct trace *counts__findnew(struct counts *counts,
					      const struct stack_entry *entry)
{
	size_t slot = first_slot(entry->from, entry->to, entry->marked_end, counts->slot_bits);
	struct trace *trace;

	for (; counts->slots[slot]; slot = next_slot(slot, counts->slot_bits)) {
		trace = &counts->traces.at[counts->slots[slot] - 1];
		if (trace__is(trace, entry))
			return trace;
	}

	trace = &counts->traces.at[counts->traces.nr++];
	*trace = (struct trace){ entry->from, entry->to, entry->marked_end };
	counts->slots[slot] = counts->traces.nr;
	return trace;
}

/* All first probes come before all increments, so that their cache misses overlap. */
int counts__add_stack(struct counts *counts, const struct stack *stack)
{
	const struct stack_entry *entries = stack->entries;
	size_t nr = stack->nr;
	u32 probed[MAX_BRANCHES];
	int err = counts__reserve(counts, nr);

	if (err)
		return err;

	for (size_t i = 0; i < nr; i++)
		probed[i] = counts->slots[first_slot(entries[i].from, entries[i].to,
						     entries[i].marked_end, counts->slot_bits)];

	for (size_t i = 0; i < nr; i++) {
		struct trace *trace = likely(probed[i]) ? &counts->traces.at[probed[i] - 1] : NULL;

		if (unlikely(!trace || !trace__is(trace, &entries[i])))
			trace = counts__findnew(counts, &entries[i]);
		trace->count++;
		trace->mispredicts += entries[i].mispredicted;
	}
	return 0;
}

bool counts__has_code(const struct counts *counts)
{
	vec_for_each(trace, &counts->traces) {
		if (trace->to != BINARY_NONE)
			return true;
	}
	return false;
}

bool counts__has_branches(const struct counts *counts)
{
	vec_for_each(trace, &counts->traces) {
		if (trace->to != BINARY_NONE && !trace__is_plain(trace))
			return true;
	}
	return false;
}

int counts__add_trace(struct counts *counts, const struct trace *more)
{
	struct stack_entry entry = { more->from, more->to, more->marked_end };
	int err = counts__reserve(counts, 1);
	struct trace *trace;

	if (err)
		return err;
	trace = counts__findnew(counts, &entry);
	trace->count += more->count;
	trace->mispredicts += more->mispredicts;
	return 0;
}

int counts__add_entry(struct counts *counts, struct stack_entry entry)
{
	return counts__add_trace(
		counts,
		&(struct trace){ entry.from, entry.to, entry.marked_end, 1, entry.mispredicted });
}

int counts__add_sample(struct counts *counts, u64 location)
{
	return counts__add_entry(counts,
				 (struct stack_entry){ BINARY_NONE, location, TRACE_UNBOUNDED });
}

u64 counts__tally(struct counts *counts, struct binaries *binaries)
{
	u64 total = 0;

	counts->is_plain = !counts__has_branches(counts);
	vec_for_each(trace, &counts->traces) {
		u32 target = location__binary(trace->to);

		if (trace__is_plain(trace) != counts->is_plain)
			continue;
		if (target >= FIRST_BINARY)
			binaries__get(binaries, target)->nr_branches += trace->count;
		else
			counts->nr_fileless[target] += trace->count;
		if (target != BINARY_NONE)
			total += trace->count;
	}
	diag__note(counts->diag, FINDING_UNMAPPED, counts->nr_fileless[BINARY_UNMAPPED]);
	return total;
}

void counts__exit(struct counts *counts)
{
	contexts__exit(&counts->contexts);
	vec__free(&counts->traces);
	free(counts->slots);
}
