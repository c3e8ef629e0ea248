// SPDX-License-Identifier: GPL-2.0-only
#include <semaphore.h>
#include <stdatomic.h>

#include "base/thread.h"
#include "binary/prefetch.h"

#define QUEUE_SIZE (64 * KiB)

struct prefetch {
	struct analysis *analysis;
	bool with_debuginfo;
	pthread_t thread;
	sem_t wakeups;
	atomic_bool stopping;

	/* A ring with one writer and one reader. What does not fit is not prefetched. */
	atomic_size_t added, taken;
	u64 queue[QUEUE_SIZE];
};

static bool prefetch__fetch(struct prefetch *prefetch, u64 offset)
{
	struct analysis *analysis = prefetch->analysis;
	struct routine *routine;
	u64 address;

	if (!image__address_of(analysis->image, offset, &address))
		return true;
	if (analysis__need_code(analysis))
		return false;
	/* Most are in a function that has been seen. */
	routine = code__find_routine(analysis->code, address);
	if (!routine || routine->is_decoded)
		return true;
	code__decode(analysis->code, routine);
	if (analysis->code->error || !prefetch->with_debuginfo)
		return !analysis->code->error;
	return !analysis__need_debuginfo(analysis) &&
		debuginfo__prefetch(analysis->debuginfo, address);
}

static bool prefetch__drain(struct prefetch *prefetch)
{
	bool sound = !image__was_resized(prefetch->analysis->image);

	for (; sound && !prefetch->stopping && prefetch->taken != prefetch->added;
	     prefetch->taken++)
		sound = prefetch__fetch(prefetch, prefetch->queue[prefetch->taken % QUEUE_SIZE]);
	return sound;
}

static void *prefetch__run(void *arg)
{
	struct prefetch *prefetch = arg;

	while (!prefetch->stopping) {
		sem_wait(&prefetch->wakeups);
		if (!prefetch__drain(prefetch)) {
			analysis__reset(prefetch->analysis);
			break;
		}
	}
	return NULL;
}

struct prefetch *prefetch__start(struct analysis *analysis, bool with_debuginfo)
{
	struct prefetch *prefetch = calloc(1, sizeof(*prefetch));

	if (!prefetch)
		return NULL;
	prefetch->analysis = analysis;
	prefetch->with_debuginfo = with_debuginfo;
	if (!sem_init(&prefetch->wakeups, 0, 0) &&
	    thread__start(&prefetch->thread, prefetch__run, prefetch))
		return prefetch;
	free(prefetch);
	return NULL;
}

void prefetch__add(struct prefetch *prefetch, u64 offset)
{
	if (prefetch->added - prefetch->taken == QUEUE_SIZE)
		return;
	prefetch->queue[prefetch->added % QUEUE_SIZE] = offset;
	prefetch->added++;
}

void prefetch__wake(struct prefetch *prefetch)
{
	if (prefetch->taken != prefetch->added)
		sem_post(&prefetch->wakeups);
}

void prefetch__stop(struct prefetch *prefetch)
{
	if (!prefetch)
		return;
	prefetch->stopping = true;
	sem_post(&prefetch->wakeups);
	pthread_join(prefetch->thread, NULL);
	sem_destroy(&prefetch->wakeups);
	free(prefetch);
}
