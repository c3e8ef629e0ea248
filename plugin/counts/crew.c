// SPDX-License-Identifier: GPL-2.0-only
#include <unistd.h>

#include "base/conveyor.h"
#include "base/cpu-cache.h"
#include "counts/crew.h"

/* Enough work to be worth a wake-up, of bytes that are still in the processor's cache. */
#define BATCH_BYTES (256 * KiB)
#define BATCH_SAMPLES 512

#define NR_BATCHES(nr_threads) (4 + 2 * (size_t)(nr_threads))

/* How many samples ahead to prefetch. */
#define STACKS_AHEAD 3
#define TASKS_AHEAD 8

/* All that counting needs of a sample, in one cache line. */
struct task {
	const struct event *event;
	const struct quirks *quirks;
	const struct branch *branches;
	u32 offset; /* of those in the input, from that of the batch */
	u16 nr_branches;
	u16 mode;
	u64 ip;
	struct focus focus;
};

struct result {
	struct stack_digest digest;
	bool is_counted;
};

/* What travels between processors lies apart from what only the owner sees. */
struct batch {
	size_t nr;
	u64 offset; /* of the first record */
	bool is_in_file; /* just as it is in memory */
	trace_list traces;
	struct sample samples[BATCH_SAMPLES];
	struct task tasks[BATCH_SAMPLES];
	struct result results[BATCH_SAMPLES];
};

struct helper {
	struct counter *counter; /* once the thread has worked */
	struct diag diag;
	u8 bytes[BATCH_BYTES + MAX_RECORD_SIZE];
};

struct crew {
	struct crew_setup setup;
	struct conveyor *conveyor;
	struct batch *batches;
	struct helper *helpers;
	bool evicts;
	struct batch *filling;
};

static int batch__count(struct batch *batch, size_t i, const void *branches,
			struct counter *counter)
{
	const struct task *task = &batch->tasks[i];
	const struct sample sample = {
		.event = task->event,
		.ip = task->ip,
		.mode = task->mode,
		.branches = branches,
		.nr_branches = task->nr_branches,
	};
	int err;

	counter->resolver.focus = task->focus;
	err = counter__count(counter, &sample, task->quirks, &batch->traces);
	stack__digest(&counter->stack, &batch->results[i].digest);
	batch->results[i].is_counted = !err;
	return err;
}

static size_t task__size(const struct task *task)
{
	return task->nr_branches * sizeof(struct branch);
}

/* The records are in the owner's cache. */
static void batch__count_from_afar(struct batch *batch, struct counter *counter, bool evicts)
{
	const struct task *tasks = batch->tasks;
	size_t nr = batch->nr;

	for (size_t i = 0; i < nr; i++) {
		const struct task *ahead = &tasks[min(i + STACKS_AHEAD, nr - 1)];

		cpu_cache__prefetch(&tasks[min(i + TASKS_AHEAD, nr - 1)], sizeof(*tasks));
		cpu_cache__prefetch(ahead->branches, task__size(ahead));
		batch__count(batch, i, tasks[i].branches, counter);
		if (evicts)
			cpu_cache__evict(tasks[i].branches, task__size(&tasks[i]));
	}
}

/* The page cache gives the records sooner than a far processor, which then keeps its own copy. */
static bool batch__count_from_file(struct batch *batch, struct helper *helper, int fd)
{
	const struct task *tasks = batch->tasks, *last = &tasks[batch->nr - 1];
	size_t size = last->offset + task__size(last);

	cpu_cache__prefetch(tasks, batch->nr * sizeof(*tasks));
	if (pread(fd, helper->bytes, size, (off_t)batch->offset) != (ssize_t)size)
		return false;
	for (size_t i = 0; i < batch->nr; i++)
		batch__count(batch, i, helper->bytes + tasks[i].offset, helper->counter);
	return true;
}

static void crew__help(struct crew *crew, struct batch *batch, struct helper *helper)
{
	if (!helper->counter)
		helper->counter = counter__new(crew->setup.counter->resolver.spaces, &helper->diag,
					       crew->setup.nr_threads);
	if (!helper->counter) {
		memset(batch->results, 0, sizeof(batch->results));
		return;
	}
	helper->counter->resolver.is_passive = true;
	if (!batch->is_in_file || !batch__count_from_file(batch, helper, crew->setup.input->fd))
		batch__count_from_afar(batch, helper->counter, crew->evicts);
	if (crew->evicts)
		cpu_cache__evict(batch->tasks, batch->nr * sizeof(*batch->tasks));
}

/* What fails here is tried again when the batch is retired. */
static void crew__work(void *ctx, size_t slot, unsigned int thread)
{
	struct crew *crew = ctx;
	struct counter *counter = crew->setup.counter;
	struct batch *batch = &crew->batches[slot];

	if (thread) {
		crew__help(crew, batch, &crew->helpers[thread - 1]);
		return;
	}
	counter->resolver.is_passive = true;
	for (size_t i = 0; i < batch->nr; i++)
		batch__count(batch, i, batch->tasks[i].branches, counter);
	counter->resolver.is_passive = false;
}

static int crew__retire(void *ctx, size_t slot)
{
	struct crew *crew = ctx;
	const struct crew_setup *setup = &crew->setup;
	struct batch *batch = &crew->batches[slot];
	int err = 0;

	cpu_cache__prefetch(batch->results, batch->nr * sizeof(*batch->results));
	for (size_t i = 0; i < batch->nr && !err; i++) {
		if (unlikely(!batch->results[i].is_counted))
			err = batch__count(batch, i, batch->tasks[i].branches, setup->counter);
		if (!err)
			err = setup->counted(setup->ctx, &batch->samples[i],
					     &batch->results[i].digest);
	}
	batch->nr = 0;
	return err ?: counts__take(setup->counts, &batch->traces);
}

struct crew *crew__new(const struct crew_setup *setup)
{
	static const struct conveyor_ops ops = { crew__work, crew__retire };
	size_t nr_batches = NR_BATCHES(setup->nr_threads);
	struct crew *crew = calloc(1, sizeof(*crew));

	if (!crew)
		return NULL;
	crew->setup = *setup;
	crew->evicts = cpu_cache__should_evict();
	crew->filling = crew->batches = calloc(nr_batches, sizeof(*crew->batches));
	crew->helpers = calloc(setup->nr_threads - 1, sizeof(*crew->helpers));
	crew->conveyor = conveyor__new(nr_batches, setup->nr_threads, &ops, crew);
	if (crew->batches && crew->helpers && crew->conveyor)
		return crew;
	crew__delete(crew);
	return NULL;
}

void crew__delete(struct crew *crew)
{
	if (!crew)
		return;
	conveyor__delete(crew->conveyor);
	for (size_t i = 0; crew->batches && i < NR_BATCHES(crew->setup.nr_threads); i++)
		vec__free(&crew->batches[i].traces);
	for (size_t i = 0; crew->helpers && i < crew->setup.nr_threads - 1; i++)
		counter__delete(crew->helpers[i].counter);
	free(crew->batches);
	free(crew->helpers);
	free(crew);
}

static int crew__pass_on(struct crew *crew, int (*how)(struct conveyor *conveyor))
{
	int err = how(crew->conveyor);

	crew->filling = &crew->batches[conveyor__vacant_slot(crew->conveyor)];
	return err;
}

int crew__add(struct crew *crew, const struct record *record, const struct sample *sample,
	      const struct quirks *quirks)
{
	const struct input *input = crew->setup.input;
	struct batch *batch = crew->filling;
	struct task *task;

	if (batch->nr == BATCH_SAMPLES ||
	    (batch->nr && record->offset - batch->offset > BATCH_BYTES)) {
		int err = crew__pass_on(crew, conveyor__submit);

		if (err)
			return err;
		batch = crew->filling;
	}
	if (!batch->nr)
		batch->offset = record->offset;
	batch->is_in_file = input->seekable && record->offset < input->unpacked_from;

	task = &batch->tasks[batch->nr];
	cpu_cache__prefetch(&batch->tasks[(batch->nr + TASKS_AHEAD) % BATCH_SAMPLES],
			    sizeof(*task));
	*task = (struct task){
		.event = sample->event,
		.quirks = quirks,
		.branches = sample->branches,
		.offset = record->offset - batch->offset +
			((const u8 *)sample->branches - record->data),
		.nr_branches = sample->nr_branches,
		.mode = sample->mode,
		.ip = sample->ip,
	};
	spaces__focus(crew->setup.counter->resolver.spaces, sample->pid, sample->time,
		      &task->focus);
	batch->samples[batch->nr++] = *sample;
	return 0;
}

static const struct batch *crew__oldest(const struct crew *crew)
{
	return &crew->batches[conveyor__oldest_slot(crew->conveyor)];
}

int crew__release(struct crew *crew, u64 *offset)
{
	const struct batch *oldest = crew__oldest(crew);

	if (!oldest->nr)
		return 0;
	/* Other records have come between the samples, and all of them would have to stay. */
	if (*offset - oldest->offset > 2 * NR_BATCHES(crew->setup.nr_threads) * BATCH_BYTES)
		return crew__drain(crew);
	*offset = oldest->offset;
	return 0;
}

int crew__drain(struct crew *crew)
{
	return crew__oldest(crew)->nr ? crew__pass_on(crew, conveyor__drain) : 0;
}

int crew__collect(struct crew *crew)
{
	int err = crew__drain(crew);

	for (size_t i = 0; i < crew->setup.nr_threads - 1 && !err; i++) {
		struct helper *helper = &crew->helpers[i];

		if (!helper->counter)
			continue;
		diag__take(crew->setup.counter->diag, &helper->diag);
		err = counter__empty(helper->counter, crew->setup.counts);
	}
	return err;
}
