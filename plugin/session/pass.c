// SPDX-License-Identifier: GPL-2.0-only
#include "libperf-glue/span.h"
#include "session/pass.h"

static bool pass__needs_names(const struct pass *pass)
{
	return pass->fdo->folded_path || pass->fdo->selection.comms.list.nr;
}

/* Counting looks at no callchain, so it need not wait for one. */
static bool pass__stitches(const struct pass *pass)
{
	return pass->stream.is_open || pass->fdo->folded_path;
}

static int pass__foresee(void *ctx, const struct sample *sample, struct sideband *change)
{
	return selector__foresee(&((struct pass *)ctx)->selector, sample, change);
}

static int pass__change(void *ctx, const struct sideband *change)
{
	struct pass *pass = ctx;
	int err = 0;

	if (change->kind == SIDEBAND_TRIGGER)
		return phases__apply(&pass->selector.phases, change);
	if (change->kind == SIDEBAND_LEADER_EXIT || change->kind == SIDEBAND_THREAD_EXIT)
		err = stitcher__thread_exits(&pass->stitcher, change->tid, change->time);
	if (pass__needs_names(pass)) {
		err = err ?: threads__apply(&pass->threads, change);
		err = err ?: kernel__apply(&pass->kernel, change);
	}
	return err ?: spaces__apply(&pass->spaces, change);
}

/* The samples that the stitcher gives up on still need what the others then forget. */
static int pass__settle(void *ctx, u64 time)
{
	struct pass *pass = ctx;
	int err = stitcher__settle(&pass->stitcher, time);

	spaces__settle(&pass->spaces, time);
	threads__settle(&pass->threads, time);
	phases__settle(&pass->selector.phases, time);
	return err;
}

static int pass__fold(struct pass *pass, const struct sample *sample)
{
	struct callchain *chain = &pass->callchain;
	const char *thread;
	int err;

	if (selector__is_marker(&pass->selector, sample->event))
		return 0;
	blend__add(&pass->folded, sample->event, &pass->header);
	thread = threads__name(&pass->threads, sample->tid, sample->time);
	err = thread ? callchain__resolve(chain, sample) : -ENOMEM;
	if (err)
		return err;
	chain->names[chain->nr++] = thread;
	return folded__add(&pass->fdo->folded, chain->names, chain->nr, &pass->fdo->diag);
}

static int pass__stitched(void *ctx, const struct record *record, const struct sample *sample,
			  bool is_copy)
{
	struct pass *pass = ctx;

	if (pass->stream.is_open) {
		output__record(&pass->stream.output, record);
		if (is_copy)
			output__release(&pass->stream.output);
	}
	return sample && pass->fdo->folded_path ? pass__fold(pass, sample) : 0;
}

static int pass__count(struct pass *pass, const struct sample *sample)
{
	struct perf_fdo *fdo = pass->fdo;
	int err = stack__build(&pass->stack, sample, &pass->spaces, &fdo->diag);

	if (pass->stack.nr)
		blend__add(&pass->counted, sample->event, &pass->header);
	return err ?: counts__add_stack(&fdo->counts, &pass->stack);
}

static int pass__sample(struct pass *pass, const struct record *record, const struct sample *sample)
{
	struct perf_fdo *fdo = pass->fdo;
	int ret = fdo->selection.is_narrow ? selector__takes(&pass->selector, sample) : 1;

	fdo->nr_samples++;
	if (ret <= 0)
		return ret;
	fdo->nr_selected++;
	fdo->nr_branches += sample->nr_branches;

	ret = pass__stitches(pass) ? stitcher__sample(&pass->stitcher, record, sample) : 0;
	return ret || !session__wants_profiles(fdo) ? ret : pass__count(pass, sample);
}

static int pass__record(void *ctx, const struct record *record, const struct sample *sample)
{
	struct pass *pass = ctx;

	if (likely(sample))
		return pass__sample(pass, record, sample);
	/* A sample that cannot be read cannot be selected either. */
	if (record->type == PERF_RECORD_SAMPLE && pass->fdo->selection.is_narrow)
		return 0;
	diag__note(&pass->fdo->diag, FINDING_LOST_RECORDS, record__nr_lost(record));
	return pass__stitches(pass) ? stitcher__other(&pass->stitcher, record) : 0;
}

static void pass__release(void *ctx)
{
	struct pass *pass = ctx;

	if (pass->stream.is_open)
		output__release(&pass->stream.output);
}

static void pass__flush(void *ctx, u64 bytes)
{
	struct pass *pass = ctx;
	const struct perf_fdo_opts *host = &pass->fdo->host;
	struct perf_fdo_progress progress = {
		.bytes = bytes,
		.total_bytes = pass->input.seekable ? pass->directory.size ?: pass->input.size : 0,
		.samples = pass->fdo->nr_samples,
	};

	if (pass->stream.is_open)
		output__flush(&pass->stream.output);
	session__prefetch(pass->fdo);
	if (host->progress)
		host->progress(host->ctx, &progress);
}

void pass__init(struct pass *pass, struct perf_fdo *fdo)
{
	pass->fdo = fdo;
	spaces__init(&pass->spaces, &pass->header, &fdo->binaries);
	pass->threads.names = &fdo->names;
	pass->kernel = (struct kernel){ &pass->header, fdo->kallsyms_path, &fdo->names };
	pass->selector =
		(struct selector){ &fdo->selection, &fdo->tally, &pass->header, &pass->threads };
	pass->callchain = (struct callchain){ &fdo->symbolizer, &pass->spaces, &pass->kernel };
	stitcher__init(&pass->stitcher, &pass->header, pass__stitched, pass);
}

void pass__exit(struct pass *pass)
{
	stitcher__exit(&pass->stitcher);
	selector__exit(&pass->selector);
	kernel__exit(&pass->kernel);
	threads__exit(&pass->threads);
	spaces__exit(&pass->spaces);
	header__exit(&pass->header);
	directory__close(&pass->directory);
}

static int pass__measure_span(struct pass *pass)
{
	struct range whole;
	int err = header__sample_span(&pass->header, &whole.first, &whole.last);

	if (err == -ESPIPE)
		return diag__fail(&pass->fdo->diag, EINVAL,
				  "--time cannot take a share of %s, whose end is not known yet; "
				  "give seconds, or read a file",
				  pass->input.name);
	return err ?: selector__set_span(&pass->selector, whole);
}

int pass__run(struct pass *pass)
{
	const struct selection *selection = &pass->fdo->selection;
	const struct order_ops ops = {
		.foresee = selection->triggers.nr ? pass__foresee : NULL,
		.change = pass__change,
		.record = pass__record,
		.settle = pass__settle,
		.release = pass__release,
		.flush = pass__flush,
	};
	int err = selection->shares.list.nr ? pass__measure_span(pass) : 0, ret;

	if (!err && pass->fdo->stream.path)
		err = stream__open(&pass->stream, &pass->fdo->stream, &pass->header);
	if (err)
		return err;

	/* The samples before any damage are passed on, so those that wait are too. */
	err = order__run(&pass->header, &ops, pass);
	ret = stitcher__finish(&pass->stitcher);
	return err ?: ret ?: selector__finish(&pass->selector);
}
