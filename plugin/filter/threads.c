// SPDX-License-Identifier: GPL-2.0-only
#include "base/tree.h"
#include "filter/threads.h"

/* A thread can be sampled for a moment after its EXIT, so the latest few are kept. */
#define NR_EXITED_KEPT 256

struct naming {
	u64 since;
	const char *name; /* NULL if it is not known */
};

struct thread {
	u32 tid;
	bool is_listed, has_exited;
	u64 exit_time;
	vec(struct naming) namings;
};

static int thread__cmp(const void *a, const void *b)
{
	return cmp(((const struct thread *)a)->tid, ((const struct thread *)b)->tid);
}

static void thread__delete(void *thread)
{
	vec__free(&((struct thread *)thread)->namings);
	free(thread);
}

static const char *thread__name_at(const struct thread *thread, u64 time)
{
	const struct naming *naming = thread ? vec__floor(&thread->namings, since, time) : NULL;

	return naming ? naming->name : NULL;
}

static struct thread *threads__find(struct threads *threads, u32 tid)
{
	struct thread key = { .tid = tid }, **found;

	if (threads->last_found && threads->last_found->tid == tid)
		return threads->last_found;
	found = tfind(&key, &threads->by_tid, thread__cmp);
	threads->last_found = found ? *found : NULL;
	return threads->last_found;
}

static struct thread *threads__findnew(struct threads *threads, u32 tid)
{
	struct thread new = { .tid = tid };

	return threads__find(threads, tid) ?:
		tree__add_copy(&threads->by_tid, &new, sizeof(new), thread__cmp);
}

static int threads__rename(struct threads *threads, u32 tid, const char *name, u64 time)
{
	struct thread *thread = threads__findnew(threads, tid);
	size_t nr_settled;

	if (!thread)
		return -ENOMEM;
	thread->has_exited = false;
	if (thread->namings.nr)
		time = max(time, vec__last(&thread->namings)->since);

	nr_settled = count_up_to(thread->namings.at, thread->namings.nr, since, threads->settled);
	if (nr_settled > 1 && nr_settled > thread->namings.nr / 2) {
		thread->namings.nr -= nr_settled - 1;
		memmove(thread->namings.at, thread->namings.at + nr_settled - 1,
			thread->namings.nr * sizeof(struct naming));
		thread->namings.at[0].since = 0;
	}
	return vec__push(&thread->namings, time, name);
}

static int threads__note_exit(struct threads *threads, struct thread *thread, u64 time)
{
	if (!thread)
		return 0;
	thread->has_exited = true;
	thread->exit_time = time;
	if (thread->is_listed)
		return 0;
	thread->is_listed = true;
	return vec__push(&threads->exited, thread);
}

int threads__apply(struct threads *threads, const struct sideband *change)
{
	const char *name;

	switch (change->kind) {
	case SIDEBAND_EXEC:
	case SIDEBAND_RENAME:
		name = names__intern(threads->names, change->name);
		return name ? threads__rename(threads, change->tid, name, change->time) : -ENOMEM;
	case SIDEBAND_NEW_PROCESS:
	case SIDEBAND_NEW_THREAD:
		name = thread__name_at(threads__find(threads, change->parent_tid), change->time);
		return threads__rename(threads, change->tid, name, change->time);
	case SIDEBAND_LEADER_EXIT:
	case SIDEBAND_THREAD_EXIT:
		return threads__note_exit(threads, threads__find(threads, change->tid),
					  change->time);
	default:
		return 0;
	}
}

void threads__settle(struct threads *threads, u64 time)
{
	size_t kept = 0;

	threads->settled = time;
	threads->last_found = NULL;
	vec_for_each(entry, &threads->exited) {
		struct thread *thread = *entry;

		if (!thread->has_exited) {
			thread->is_listed = false;
		} else if (thread->exit_time >= time ||
			   vec__last(&threads->exited) - entry < NR_EXITED_KEPT) {
			threads->exited.at[kept++] = thread;
		} else {
			tdelete(thread, &threads->by_tid, thread__cmp);
			thread__delete(thread);
		}
	}
	threads->exited.nr = kept;
}

void threads__exit(struct threads *threads)
{
	tdestroy(threads->by_tid, thread__delete);
	vec__free(&threads->exited);
}

const char *threads__name(struct threads *threads, u32 tid, u64 time)
{
	const char *name = thread__name_at(threads__find(threads, tid), time);
	char made_up[16] = "swapper";

	if (name)
		return name;
	if (tid)
		snprintf(made_up, sizeof(made_up), ":%d", (int)tid);
	return names__intern(threads->names, made_up);
}
