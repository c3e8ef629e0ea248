// SPDX-License-Identifier: GPL-2.0-only
#include "base/conveyor.h"

/* Waking a helper costs the owner time, so it waits for this many jobs. */
#define MIN_BACKLOG 3

struct conveyor {
	const struct conveyor_ops *ops;
	void *ctx;
	size_t nr_slots;
	unsigned int max_helpers, nr_helpers;
	pthread_t helpers[MAX_THREADS];
	u64 nr_retired;

	pthread_mutex_t lock; /* for all below */
	pthread_cond_t has_work, has_result;
	unsigned int nr_numbered, nr_idle;
	u64 nr_submitted, nr_begun;
	bool is_closing;
	bool is_done[];
};

struct conveyor *conveyor__new(size_t nr_slots, unsigned int nr_threads,
			       const struct conveyor_ops *ops, void *ctx)
{
	struct conveyor *conveyor = calloc(1, sizeof(*conveyor) + nr_slots * sizeof(bool));

	if (!conveyor)
		return NULL;
	conveyor->ops = ops;
	conveyor->ctx = ctx;
	conveyor->nr_slots = nr_slots;
	conveyor->max_helpers = nr_threads - 1;
	pthread_mutex_init(&conveyor->lock, NULL);
	pthread_cond_init(&conveyor->has_work, NULL);
	pthread_cond_init(&conveyor->has_result, NULL);
	return conveyor;
}

void conveyor__delete(struct conveyor *conveyor)
{
	if (!conveyor)
		return;
	pthread_mutex_lock(&conveyor->lock);
	conveyor->is_closing = true;
	pthread_cond_broadcast(&conveyor->has_work);
	pthread_mutex_unlock(&conveyor->lock);
	while (conveyor->nr_helpers)
		pthread_join(conveyor->helpers[--conveyor->nr_helpers], NULL);

	pthread_cond_destroy(&conveyor->has_result);
	pthread_cond_destroy(&conveyor->has_work);
	pthread_mutex_destroy(&conveyor->lock);
	free(conveyor);
}

size_t conveyor__vacant_slot(const struct conveyor *conveyor)
{
	return conveyor->nr_submitted % conveyor->nr_slots;
}

size_t conveyor__oldest_slot(const struct conveyor *conveyor)
{
	return conveyor->nr_retired % conveyor->nr_slots;
}

/* Lets go of the lock meanwhile. Returns false if no job waits. */
static bool conveyor__work(struct conveyor *conveyor, unsigned int thread)
{
	size_t slot = conveyor->nr_begun % conveyor->nr_slots;

	if (conveyor->nr_begun == conveyor->nr_submitted)
		return false;
	conveyor->nr_begun++;
	pthread_mutex_unlock(&conveyor->lock);
	conveyor->ops->work(conveyor->ctx, slot, thread);
	pthread_mutex_lock(&conveyor->lock);
	conveyor->is_done[slot] = true;
	pthread_cond_signal(&conveyor->has_result);
	return true;
}

static void *conveyor__help(void *arg)
{
	struct conveyor *conveyor = arg;
	unsigned int number;

	pthread_mutex_lock(&conveyor->lock);
	number = ++conveyor->nr_numbered;
	while (!conveyor->is_closing) {
		if (conveyor__work(conveyor, number))
			continue;
		conveyor->nr_idle++;
		pthread_cond_wait(&conveyor->has_work, &conveyor->lock);
		conveyor->nr_idle--;
	}
	pthread_mutex_unlock(&conveyor->lock);
	return NULL;
}

static void conveyor__hire(struct conveyor *conveyor)
{
	if (conveyor->nr_helpers == conveyor->max_helpers)
		return;
	if (thread__start(&conveyor->helpers[conveyor->nr_helpers], conveyor__help, conveyor))
		conveyor->nr_helpers++;
	else
		conveyor->max_helpers = conveyor->nr_helpers;
}

static int conveyor__retire_oldest(struct conveyor *conveyor)
{
	size_t slot = conveyor__oldest_slot(conveyor);

	pthread_mutex_lock(&conveyor->lock);
	while (!conveyor->is_done[slot]) {
		if (!conveyor__work(conveyor, 0))
			pthread_cond_wait(&conveyor->has_result, &conveyor->lock);
	}
	conveyor->is_done[slot] = false;
	pthread_mutex_unlock(&conveyor->lock);

	conveyor->nr_retired++;
	return conveyor->ops->retire(conveyor->ctx, slot);
}

int conveyor__submit(struct conveyor *conveyor)
{
	bool needs_help, has_spare_helper, oldest_is_done;

	pthread_mutex_lock(&conveyor->lock);
	conveyor->nr_submitted++;
	needs_help = conveyor->nr_submitted - conveyor->nr_begun >= MIN_BACKLOG;
	has_spare_helper = conveyor->nr_idle || conveyor->nr_numbered < conveyor->nr_helpers;
	oldest_is_done = conveyor->is_done[conveyor__oldest_slot(conveyor)];
	pthread_mutex_unlock(&conveyor->lock);

	if (needs_help && has_spare_helper)
		pthread_cond_signal(&conveyor->has_work);
	else if (needs_help)
		conveyor__hire(conveyor);
	if (oldest_is_done || conveyor->nr_submitted - conveyor->nr_retired == conveyor->nr_slots)
		return conveyor__retire_oldest(conveyor);
	return 0;
}

int conveyor__drain(struct conveyor *conveyor)
{
	int err = 0;

	/* The owner will get to it sooner than a helper could wake. */
	pthread_mutex_lock(&conveyor->lock);
	conveyor->nr_submitted++;
	pthread_mutex_unlock(&conveyor->lock);

	while (conveyor->nr_retired < conveyor->nr_submitted) {
		int ret = conveyor__retire_oldest(conveyor);

		err = err ?: ret;
	}
	return err;
}
