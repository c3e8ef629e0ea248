/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A ring of jobs that one thread submits, any thread works on, and the first retires in their
 * order. The owner works too when the ring is full. Helpers start only once jobs pile up.
 */
#ifndef PERF_FDO_BASE_CONVEYOR_H
#define PERF_FDO_BASE_CONVEYOR_H

#include "base/thread.h"

struct conveyor_ops {
	/* Threads are numbered from 0, which is the owner. */
	void (*work)(void *ctx, size_t slot, unsigned int thread);
	int (*retire)(void *ctx, size_t slot);
};

struct conveyor *conveyor__new(size_t nr_slots, unsigned int nr_threads,
			       const struct conveyor_ops *ops, void *ctx);

/* Drops the jobs that have not begun, and retires none. Takes NULL. */
void conveyor__delete(struct conveyor *conveyor);

/* Where the next job is put together. */
size_t conveyor__vacant_slot(const struct conveyor *conveyor);

/* That of the oldest job, which is the vacant one if there is none. */
size_t conveyor__oldest_slot(const struct conveyor *conveyor);

/* Both return the first failure of ->retire. */
int conveyor__submit(struct conveyor *conveyor);
int conveyor__drain(struct conveyor *conveyor); /* with the job in the vacant slot */

#endif
