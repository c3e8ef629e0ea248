/* SPDX-License-Identifier: GPL-2.0-only */
/* The names of one recording's threads, with their recent past. Changes must come in time order. */
#ifndef PERF_FDO_FILTER_THREADS_H
#define PERF_FDO_FILTER_THREADS_H

#include "base/names.h"
#include "libperf-glue/sideband.h"

struct threads {
	struct names *names;
	void *by_tid; /* a search tree */
	struct thread *last_found;
	vec(struct thread *) exited;
	u64 settled;
};

int threads__apply(struct threads *threads, const struct sideband *change);

/* Promises that nobody will ask about a time before @time. */
void threads__settle(struct threads *threads, u64 time);
void threads__exit(struct threads *threads);

/* One of ->names, made up as perf does if the thread has none. NULL if memory is short. */
const char *threads__name(struct threads *threads, u32 tid, u64 time);

#endif
