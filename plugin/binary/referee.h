/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Verdicts for a stream, which cannot wait for the counts: in locations, for any binary that can
 * be found, and remembered in a cache of fixed size. Where there is no code to ask, all fits.
 */
#ifndef PERF_FDO_BINARY_REFEREE_H
#define PERF_FDO_BINARY_REFEREE_H

#include "binary/binaries.h"
#include "binary/verdict.h"

#define MAX_REFEREE_FILES 64 /* open at a time */
#define REFEREE_CACHE_BITS 16

/* An answer is how far the source must move, or this. */
#define ANSWER_UNFIT 15

/* The question and its answer lie in the spare bits of two locations. */
struct ruling {
	u64 question, answer;
};

struct referee {
	const struct binaries *binaries;
	vec(struct referee_file) files; /* by binary */
	size_t nr_open;
	u64 epoch; /* raise it when files may have changed, as after a wait */
	struct diag ignored;
	int error; /* set for good if memory was short */
	struct ruling cache[1 << REFEREE_CACHE_BITS];
};

void referee__exit(struct referee *referee);

/* The code of @binary, or NULL. It lasts until another binary is asked about. */
struct code *referee__code(struct referee *referee, u32 binary);

/* For the two below. */
u64 referee__rule(struct referee *referee, u64 question, u64 location);

static inline unsigned int referee__ask(struct referee *referee, u64 question, u64 location)
{
	u64 hash = (question + (location << 29 | location >> 35)) * 0x9e3779b97f4a7c15;
	struct ruling *ruling = &referee->cache[hash >> (64 - REFEREE_CACHE_BITS)];

	if (unlikely(ruling->question != question ||
		     (ruling->answer ^ location) << (64 - LOCATION_BITS)))
		*ruling = (struct ruling){
			question,
			location | referee__rule(referee, question, location) << LOCATION_BITS
		};
	return ruling->answer >> LOCATION_BITS;
}

static inline unsigned int referee__branch(struct referee *referee, u64 from, u64 to)
{
	return referee__ask(referee, from, to);
}

static inline bool referee__range(struct referee *referee, u64 start, u64 end, enum range_end how)
{
	return referee__ask(referee, start | (how + 1ULL) << LOCATION_BITS, end) != ANSWER_UNFIT;
}

#endif
