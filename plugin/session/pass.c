// SPDX-License-Identifier: GPL-2.0-only
#include "libperf-glue/span.h"
#include "filter/spe.h"
#include "session/pass.h"

static bool pass__needs_names(const struct pass *pass)
{
	return pass->fdo->folded_path || pass->fdo->selection.comms.list.nr;
}

static bool pass__unwinds(const struct pass *pass)
{
	return pass->fdo->profile_options.context;
}

/* Plain counting looks at no callchain, so it need not wait for one. */
static bool pass__stitches(const struct pass *pass)
{
	return pass->stream.is_open || pass->fdo->folded_path || pass__unwinds(pass);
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
	thread = names__intern(&pass->fdo->names,
			       threads__name(&pass->threads, sample->tid, sample->time));
	err = thread ? callchain__resolve(chain, sample) : -ENOMEM;
	if (err)
		return err;
	chain->names[chain->nr++] = thread;
	return folded__add(&pass->fdo->folded, chain->names, chain->nr, &pass->fdo->diag);
}

/* Its branches were counted when it came, and what was odd about them has been noted. */
static int pass__unwind_late(struct pass *pass, const struct sample *sample)
{
	const struct event_state *state = &pass->surveyor.events[sample->event->index];
	struct input *input = pass->header.input;
	int err;

	if (state->is_left_out)
		return 0;
	input->diag = &pass->ignored;
	err = stack__build(&pass->stack, sample, &state->quirks, &pass->spaces);
	input->diag = &pass->fdo->diag;
	if (err && *pass->ignored.error)
		diag__set_error(input->diag, "%s", pass->ignored.error);
	return err ?: unwinder__count(&pass->unwinder, sample, &pass->stack);
}

static int pass__stitched(void *ctx, const struct record *record, const struct sample *sample,
			  bool is_copy)
{
	struct pass *pass = ctx;
	int err = is_copy && pass__unwinds(pass) ? pass__unwind_late(pass, sample) : 0;

	if (pass->stream.is_open) {
		output__record(&pass->stream.output, record);
		if (is_copy)
			output__release(&pass->stream.output);
	}
	return !err && sample && pass->fdo->folded_path ? pass__fold(pass, sample) : err;
}

/* Its address counts if it has no branches, and for a report's samples per binary. */
static int pass__place_sample(struct pass *pass, const struct sample *sample, bool is_plain)
{
	struct spaces *spaces = &pass->spaces;
	u64 layout = spaces__focus(spaces, sample->pid, sample->time);
	u64 location = translation__apply(spaces__lookup(spaces, layout, sample->ip), sample->ip);
	u32 binary = location__binary(location);

	if (binary >= FIRST_BINARY)
		binaries__get(spaces->binaries, binary)->nr_samples++;
	else
		pass->fdo->nr_fileless_samples[binary]++;
	if (!is_plain || !sample->ip)
		return 0;

	return counts__add_sample(&pass->fdo->counts, location);
}

static int pass__count(struct pass *pass, const struct sample *sample,
		       const struct event_state *state)
{
	static const enum finding unless_history[] = {
		[STACK_FILTERED] = FINDING_FILTERED_STACK,
		[STACK_OPEN_CALLS] = FINDING_CALL_STACK_MODE,
	};
	enum stack_kind kind = sample->event->stack_kind;
	bool is_plain = state->follows_time &&
		(!pass->stack.nr || (!pass->stack.nr_ranges && !pass->stack.entries->to));
	struct perf_fdo *fdo = pass->fdo;
	int err = 0;

	if (!sample->nr_branches || kind != STACK_HISTORY)
		diag__note(&fdo->diag,
			   sample->nr_branches ? unless_history[kind] : FINDING_NO_BRANCH_STACK, 1);
	if (session__places_samples(fdo) || is_plain)
		err = pass__place_sample(pass, sample, is_plain);
	if (pass->stack.nr)
		blend__add(&pass->counted, sample->event, &pass->header);
	surveyor__stack(&pass->surveyor, sample, &pass->stack);
	err = err ?: pass->spaces.error;
	if (!err && state->quirks.source == SOURCE_ARM_SPE && pass->stack.nr)
		return counts__add_entry(&fdo->counts, spe__trace(&pass->stack));
	return err ?: counts__add_stack(&fdo->counts, &pass->stack);
}

static int pass__repair(struct pass *pass, struct record record, struct sample sample,
			const struct quirks *quirks)
{
	int ret = repairer__apply(&pass->repairer, &record, &sample, &pass->stack, quirks);
	int err = ret < 0 ? ret : stitcher__sample(&pass->stitcher, &record, &sample);

	if (ret > 0)
		output__release(&pass->stream.output);
	return err;
}

static int pass__sample(struct pass *pass, const struct record *record, const struct sample *sample)
{
	struct perf_fdo *fdo = pass->fdo;
	const struct event_state *state = surveyor__sample(&pass->surveyor, sample);
	bool counts = session__counts(fdo) && !state->is_left_out, repairs = session__repairs(fdo);
	int ret = fdo->selection.is_narrow ? selector__takes(&pass->selector, sample) : 1, err = 0;

	fdo->nr_samples++;
	if (ret <= 0)
		return ret;
	fdo->nr_selected++;
	if (unlikely(fdo->detects_context) && sample->nr_branches && sample->nr_frames > 1)
		fdo->profile_options.context = true;
	fdo->nr_branches += state->is_left_out ? 0 : sample->nr_branches;

	if (counts || repairs)
		err = stack__build(&pass->stack, sample, &state->quirks, &pass->spaces);
	if (!err && counts)
		err = pass__count(pass, sample, state);
	if (err || !pass__stitches(pass))
		return err;

	if (counts && pass__unwinds(pass) && !sample__is_deferred(sample))
		err = unwinder__count(&pass->unwinder, sample, &pass->stack);
	if (err)
		return err;
	if (repairs)
		return pass__repair(pass, *record, *sample, &state->quirks);
	return stitcher__sample(&pass->stitcher, record, sample);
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
	diag__note(&pass->fdo->diag, FINDING_LOST_SAMPLES, record__nr_lost_samples(record));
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
	pass->repairer.referee.epoch++;
	session__prefetch(pass->fdo);
	if (host->progress)
		host->progress(host->ctx, &progress);
}

void pass__init(struct pass *pass, struct perf_fdo *fdo)
{
	pass->fdo = fdo;
	spaces__init(&pass->spaces, &pass->header, &fdo->binaries);
	pass->threads.diag = &fdo->diag;
	pass->kernel = (struct kernel){ &pass->header, fdo->kallsyms_path, &fdo->names };
	pass->selector =
		(struct selector){ &fdo->selection, &fdo->tally, &pass->header, &pass->threads };
	pass->callchain = (struct callchain){ &fdo->symbolizer, &pass->spaces, &pass->kernel };
	pass->surveyor.survey = &fdo->survey;
	pass->surveyor.header = &pass->header;
	pass->surveyor.takes_misses = fdo->selection.events.list.nr;
	pass->repairer.header = &pass->header;
	pass->repairer.cuts_gaps = fdo->flags & PERF_FDO_CUT_GAPS;
	pass->repairer.notes_findings = !session__counts(fdo);
	pass->repairer.referee.binaries = &fdo->binaries;
	pass->unwinder.counts = &fdo->counts;
	pass->unwinder.spaces = &pass->spaces;
	pass->unwinder.referee = &pass->repairer.referee;
	pass->unwinder.takes_libraries = session__unwinds_libraries(fdo);
	stitcher__init(&pass->stitcher, &pass->header, pass__stitched, pass);
}

void pass__exit(struct pass *pass)
{
	order__delete(pass->order);
	stitcher__exit(&pass->stitcher);
	referee__exit(&pass->repairer.referee);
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
				  "give seconds, or read a perf.data file",
				  pass->input.name);
	return err ?: selector__set_span(&pass->selector, whole);
}

static int pass__begin(struct pass *pass)
{
	const struct selection *selection = &pass->fdo->selection;
	int err = selection->shares.list.nr ? pass__measure_span(pass) : 0;

	pass->ops = (struct order_ops){
		.foresee = selection->triggers.nr ? pass__foresee : NULL,
		.change = pass__change,
		.record = pass__record,
		.settle = pass__settle,
		.release = pass__release,
		.flush = pass__flush,
	};
	if (!err && pass->fdo->stream.path)
		err = stream__open(&pass->stream, &pass->fdo->stream, &pass->header);
	if (err)
		return err;
	pass->order = order__new(&pass->header, &pass->ops, pass);
	return pass->order ? 0 : -ENOMEM;
}

int pass__run(struct pass *pass)
{
	int err = pass->order ? 0 : pass__begin(pass), ret;

	if (err)
		return err;
	err = order__read(pass->order);
	if (err == -EAGAIN)
		return err;

	/* The samples before any damage are passed on, so those that wait are too. */
	ret = stitcher__finish(&pass->stitcher);
	err = err ?: ret ?: selector__finish(&pass->selector);
	pass->fdo->lacks_kernel_map |= !pass->spaces.kernel.has_kernel;
	return err || !session__counts(pass->fdo) ? err : surveyor__finish(&pass->surveyor);
}
