/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What counts keep of their recordings for reports and warnings. All is known by name, so that
 * facts from a later release can be added up too. Each list is sorted and keeps only its first
 * items, so a sum does not depend on the order of its parts.
 */
#ifndef PERF_FDO_COUNTS_FACTS_H
#define PERF_FDO_COUNTS_FACTS_H

#include "base/vec.h"

#define MAX_FACTS 256 /* of each kind */
#define MAX_LISTED_DETAILS 16

/* In the order of the file. */
enum total {
	TOTAL_SAMPLES,
	TOTAL_SELECTED,
	TOTAL_BRANCHES, /* of the selected samples */
	TOTAL_STACKS,
	TOTAL_ENTRIES,
	TOTAL_RANGES,
	TOTAL_UNMAPPED_SAMPLES,
	TOTAL_KERNEL_SAMPLES, /* in none of its mappings */
	NR_TOTALS,
};

/* These have their values from the file too. */
#define SOME_LACK_KERNEL_MAP 1
#define SOME_HAVE_RAW_TRACE 2
#define SOME_HAVE_RAW_SPE 4

struct event_fact {
	char name[256];
	u64 nr_samples, nr_entries;
};

struct machine_fact {
	char source[32], arch[32], id[64], description[128];
	bool is_guessed, has_stacks;
	bool has_predictions; /* from here on, nothing tells machines apart */
	u32 depth;
};

struct detail {
	char str[512];
};

struct finding_fact {
	char name[64];
	bool is_list; /* of its details; otherwise it has a count, and one detail at most */
	u64 count;
	vec(struct detail) details;
};

/* A zeroed one is empty. */
struct facts {
	u64 totals[NR_TOTALS];
	u64 period; /* the longest */
	u8 traits;
	vec(struct event_fact) events;
	vec(struct machine_fact) machines;
	vec(struct finding_fact) findings;
};

/*
 * Both return the item that is named as @key is, or a copy of @key, whose counts must be zero. It
 * lasts until the next call. NULL if memory is short.
 */
struct event_fact *facts__event(struct facts *facts, const struct event_fact *key);
struct finding_fact *facts__finding(struct facts *facts, const struct finding_fact *key);

int facts__add_machine(struct facts *facts, const struct machine_fact *machine);
int finding_fact__add_detail(struct finding_fact *finding, const struct detail *detail);

/*
 * Of the counts in @facts, leaves only what they have gained over @before, which is then brought up
 * to date. Lists and flags stay whole.
 */
int facts__keep_news(struct facts *facts, struct facts *before);

/* Drops what is past the limits. */
void facts__trim(struct facts *facts);
void facts__exit(struct facts *facts);

#endif
