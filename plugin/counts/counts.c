// SPDX-License-Identifier: GPL-2.0-only
#include "counts/counts.h"

#define MIN_SLOT_BITS 14

#define SLOTS_PER_TRACE 2
#define PREFETCH_DISTANCE ((size_t)8)

/* A list that has held more gives its memory back. */
#define MAX_IDLE_LIST 4096

static inline size_t first_slot(const struct trace *trace, unsigned int bits)
{
	return hash_trace(trace->from, trace->to, trace->marked_end) >> (64 - bits);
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
		size_t slot = first_slot(&counts->traces.at[i], bits);

		while (slots[slot])
			slot = next_slot(slot, bits);
		slots[slot] = i + 1;
	}
	free(counts->slots);
	counts->slots = slots;
	counts->slot_bits = bits;
	return 0;
}

static bool trace__is(const struct trace *a, const struct trace *b)
{
	return a->marked_end == b->marked_end && a->from == b->from && a->to == b->to;
}

int counts__add_trace(struct counts *counts, const struct trace *more)
{
	size_t nr = counts->traces.nr, slot;

	if (unlikely((nr + 1) * SLOTS_PER_TRACE > BIT(counts->slot_bits)) &&
	    counts__rehash(counts, max(counts->slot_bits + 1, MIN_SLOT_BITS)))
		return -ENOMEM;

	for (slot = first_slot(more, counts->slot_bits); counts->slots[slot];
	     slot = next_slot(slot, counts->slot_bits)) {
		struct trace *trace = &counts->traces.at[counts->slots[slot] - 1];

		if (trace__is(trace, more)) {
			trace->count += more->count;
			trace->mispredicts += more->mispredicts;
			return 0;
		}
	}

	if (nr == MAX_TRACES)
		return diag__fail(counts->diag, E2BIG,
				  "more than %zu distinct traces; profile fewer binaries at once",
				  MAX_TRACES);
	if (vec__reserve(&counts->traces, 1))
		return -ENOMEM;
	counts->traces.at[counts->traces.nr++] = *more;
	counts->slots[slot] = counts->traces.nr;
	return 0;
}

/* For two traces further on in a list: the slot of the last, and what that of the other holds. */
static void counts__prefetch(const struct counts *counts, const struct trace *list)
{
	u32 held = counts->slots[first_slot(&list[PREFETCH_DISTANCE], counts->slot_bits)];

	__builtin_prefetch(
		&counts->slots[first_slot(&list[2 * PREFETCH_DISTANCE], counts->slot_bits)]);
	if (held)
		__builtin_prefetch(&counts->traces.at[held - 1]);
}

int counts__take(struct counts *counts, trace_list *traces)
{
	int err = 0;

	for (size_t i = 0; i < traces->nr && !err; i++) {
		if (counts->slots && i + 2 * PREFETCH_DISTANCE < traces->nr)
			counts__prefetch(counts, &traces->at[i]);
		err = counts__add_trace(counts, &traces->at[i]);
	}
	traces->nr = 0;
	if (traces->cap > MAX_IDLE_LIST)
		vec__free(traces);
	return err;
}

int counts__add_sample(struct counts *counts, u64 location)
{
	return counts__add_trace(counts,
				 &(struct trace){ BINARY_NONE, location, TRACE_UNBOUNDED, 1 });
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
