/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Counts samples on several threads, while the one that owns it reads on.
 *
 * Sums are the same in any order, and only they are left to other threads. Whatever has an order
 * stays with the owner: a sample that is the first to hit a file comes back to it, and ->counted
 * sees all samples in turn. So the results are those of one thread.
 *
 * The threads read the address spaces without a lock. Drain the crew before those change.
 */
#ifndef PERF_FDO_COUNTS_CREW_H
#define PERF_FDO_COUNTS_CREW_H

#include "counts/counter.h"

struct crew_setup {
	unsigned int nr_threads; /* with the owner's */
	struct counter *counter; /* the owner's, for it to use too while the crew is drained */
	const struct input *input;
	struct counts *counts;
	int (*counted)(void *ctx, const struct sample *sample, const struct stack_digest *digest);
	void *ctx;
};

struct crew *crew__new(const struct crew_setup *setup);

/* Loses what has not been collected. Takes NULL. */
void crew__delete(struct crew *crew);

/* @quirks must stay, and so must the bytes of @record: see crew__release(). */
int crew__add(struct crew *crew, const struct record *record, const struct sample *sample,
	      const struct quirks *quirks);

/* Lowers *@offset, up to which records have been added, to the first that is still in use. */
int crew__release(struct crew *crew, u64 *offset);

/* Finishes the samples so far. */
int crew__drain(struct crew *crew);

/* Does that, and moves the other threads' counts and findings to the owner's. */
int crew__collect(struct crew *crew);

#endif
