// SPDX-License-Identifier: GPL-2.0-only
#include "base/sort.h"
#include "base/thread.h"
#include "binary/kernel/forms.h"
#include "counts/doubles.h"
#include "filter/spe.h"

#define POOR_FIT_PERCENT 5
#define WRONG_BUILD_PERCENT 50
#define TRACES_PER_PORTION 512

/* A source as it was recorded, and the jump that it stands for. */
struct fusion {
	u64 compare, jump;
};

struct point {
	u64 address;
};

typedef vec(struct point) points;

struct sieve {
	checked_traces *traces;
	const struct judge *judge;
	struct diag *diag;
	unsigned int nr_threads;
	vec(struct fusion) fusions; /* by address */
	points landings; /* of sound branches, by address; only if some are not */
	points interrupted; /* the sources of traps, by address */
	u64 total, unfit_branches, unfit_ranges;
	bool needs_sorting;
};

int checked_trace__cmp(const void *left, const void *right)
{
	const struct checked_trace *a = left, *b = right;
	int order = cmp(a->from, b->from) ?: cmp(a->to, b->to) ?: cmp(a->end, b->end);

	order = order ?: cmp(a->is_not_taken, b->is_not_taken);
	return order ?: cmp(a->has_branch, b->has_branch) ?: cmp(a->marks, b->marks);
}

static void checked_trace__merge(void *into, const void *from)
{
	struct checked_trace *sum = into;
	const struct checked_trace *other = from;

	sum->count += other->count;
	sum->mispredicts += other->mispredicts;
}

static int sieve__gather(struct sieve *sieve, const struct counts *counts, u32 binary)
{
	const struct judge *judge = sieve->judge;

	vec_for_each(trace, &counts->traces) {
		u64 from = judge__address(judge, binary, trace->from);
		u64 to = judge__address(judge, binary, trace->to);

		if ((from == OUTSIDE && to == OUTSIDE) || trace__is_plain(trace))
			continue;
		if (vec__push(sieve->traces, from, to,
			      judge__address(judge, binary, trace__end(trace)), trace->count,
			      trace->mispredicts, trace->from != BINARY_NONE,
			      .marks = SMALL_MARK(trace->marked_end)))
			return -ENOMEM;
		sieve->total += trace->count;
	}
	vec__sort_by(sieve->traces, from, checked_trace__cmp);
	return 0;
}

static int sieve__judge_branch(struct sieve *sieve, struct checked_trace *trace)
{
	u64 recorded = trace->from;
	enum branch_verdict verdict = judge__branch(sieve->judge, &trace->from, trace->to);

	if (verdict == BRANCH_TRAP) {
		diag__note(sieve->diag, FINDING_NO_EDGE, trace->count);
		sieve->needs_sorting = true;
		trace->has_branch = false;
		return is_trap_return(sieve->judge->image, recorded) ?
			0 :
			vec__push(&sieve->interrupted, recorded);
	}
	if (verdict == BRANCH_UNFIT) {
		diag__note(sieve->diag, FINDING_UNFIT_BRANCH, trace->count);
		sieve->unfit_branches += trace->count;
		sieve->needs_sorting = true;
		trace->has_branch = false;
		trace->is_doubtful = true;
	}
	if (trace->from == recorded)
		return 0;

	diag__note(sieve->diag, FINDING_FUSED_SOURCE, trace->count);
	sieve->needs_sorting = true;
	return vec__push(&sieve->fusions, recorded, trace->from);
}

static int point__cmp(const void *a, const void *b)
{
	return cmp(((const struct point *)a)->address, ((const struct point *)b)->address);
}

static int sieve__list_landings(struct sieve *sieve)
{
	vec_for_each(trace, sieve->traces) {
		if (trace->has_branch && vec__push(&sieve->landings, trace->to))
			return -ENOMEM;
	}
	vec__sort_by(&sieve->landings, address, point__cmp);
	return 0;
}

static bool has_point(const points *list, u64 address)
{
	const struct point *point = vec__floor(list, address, address);

	return point && point->address == address;
}

/* The target of an unfit branch may be as wrong as its source. */
static bool sieve__trusts_start(const struct sieve *sieve, const struct checked_trace *trace)
{
	return !trace->is_doubtful || has_point(&sieve->landings, trace->to);
}

static enum range_end range_end_of(const struct checked_trace *trace)
{
	if (trace->marks & SMALL_MARK(TRACE_ENDS_IN_TRAP))
		return END_TRAP;
	return trace->marks & SMALL_MARK(TRACE_ENDS_OPEN) ? END_ANYWHERE : END_BRANCH;
}

static void sieve__judge_range(struct sieve *sieve, struct checked_trace *trace)
{
	const struct fusion *fusion = vec__floor(&sieve->fusions, compare, trace->end);
	enum range_end how = range_end_of(trace);
	enum finding fault = FINDING_UNFIT_RANGE;

	if (fusion && fusion->compare == trace->end && how == END_BRANCH) {
		trace->end = fusion->jump;
		trace->range_fits = false;
	}
	if (sieve__trusts_start(sieve, trace) &&
	    (trace->range_fits || judge__range(sieve->judge, trace->to, trace->end, how)))
		return;

	if (how == END_TRAP || has_point(&sieve->interrupted, trace->end))
		fault = FINDING_INTERRUPTED_RANGE;
	else if (trace->has_branch && trace->marks & SMALL_MARK(TRACE_MAYBE_DOUBLE))
		fault = FINDING_DOUBLED_ENTRY;
	else
		sieve->unfit_ranges += trace->count;
	diag__note(sieve->diag, fault, trace->count);
	sieve->needs_sorting = true;
	trace->end = OUTSIDE;
}

/* Profiles know only the instructions in the file. The one that a range starts in has counted. */
static void sieve__settle(struct sieve *sieve, struct checked_trace *trace)
{
	u64 from = judge__settle(sieve->judge, trace->from, -1),
	    to = judge__settle(sieve->judge, trace->to, 1);
	u64 end = judge__settle(sieve->judge, trace->end, -1);

	sieve->needs_sorting |= from != trace->from || to != trace->to || end != trace->end;
	trace->from = from;
	trace->to = to;
	trace->end = end < to ? OUTSIDE : end;
	/* Its range was sound, so it is no double. */
	if (end < to)
		trace->marks = 0;
}

static void sieve__run_on(struct sieve *sieve, struct checked_trace *trace)
{
	trace->is_not_taken = !trace->has_branch && !trace->is_doubtful;
	trace->end = judge__next_branch(sieve->judge, trace->to, trace->is_not_taken);
	trace->marks = 0;
	sieve->needs_sorting = true;
}

/* Nearly all traces are sound as they were recorded, and threads can tell which. */
static void sieve__screen(void *ctx, size_t portion, unsigned int thread)
{
	const struct sieve *sieve = ctx;
	size_t past = min((portion + 1) * TRACES_PER_PORTION, sieve->traces->nr);

	for (size_t i = portion * TRACES_PER_PORTION; i < past; i++) {
		struct checked_trace *trace = &sieve->traces->at[i];
		u64 from = trace->from;

		trace->branch_fits = trace->has_branch &&
			judge__branch(sieve->judge, &from, trace->to) == BRANCH_FITS &&
			from == trace->from;
		trace->range_fits = trace->end != OUTSIDE &&
			trace->marks != SMALL_MARK(TRACE_UNBOUNDED) &&
			judge__range(sieve->judge, trace->to, trace->end, range_end_of(trace));
	}
}

static int sieve__judge(struct sieve *sieve)
{
	run_in_parallel(sieve->nr_threads,
			(sieve->traces->nr + TRACES_PER_PORTION - 1) / TRACES_PER_PORTION,
			sieve__screen, sieve);
	vec_for_each(trace, sieve->traces) {
		if (trace->has_branch && !trace->branch_fits && sieve__judge_branch(sieve, trace))
			return -ENOMEM;
	}
	if (sieve->unfit_branches && sieve__list_landings(sieve))
		return -ENOMEM;
	vec_for_each(trace, sieve->traces) {
		if (trace->end != OUTSIDE && trace->marks == SMALL_MARK(TRACE_UNBOUNDED))
			sieve__run_on(sieve, trace);
		if (trace->end != OUTSIDE)
			sieve__judge_range(sieve, trace);
		if (!trace->has_branch)
			trace->from = OUTSIDE;
		if (sieve->judge->image->sites && sieve->judge->code)
			sieve__settle(sieve, trace);
	}
	return sieve->judge->code ? sieve->judge->code->error : 0;
}

static void sieve__tidy(struct sieve *sieve)
{
	checked_traces *traces = sieve->traces;
	size_t kept = 0;

	if (sieve->needs_sorting)
		vec__sort_by(traces, from, checked_trace__cmp);
	drop_doubles(traces, sieve->diag);
	vec_for_each(trace, traces) {
		trace->marks = 0;
		if (trace->count && (trace->has_branch || trace->end != OUTSIDE))
			traces->at[kept++] = *trace;
	}
	traces->nr = kept;
	vec__fold(traces, checked_trace__cmp, checked_trace__merge);
}

static int sieve__sum_up(const struct sieve *sieve)
{
	double unfit = percent(max(sieve->unfit_branches, sieve->unfit_ranges), sieve->total);
	const char *path = sieve->judge->image->path;

	if (percent(sieve->unfit_branches, sieve->total) > WRONG_BUILD_PERCENT)
		return diag__fail(sieve->diag, EUNUSABLE,
				  "%.0f%% of the recorded branches do not fit the "
				  "instructions of %s, so another build was recorded; "
				  "name that one with -x, or record again",
				  percent(sieve->unfit_branches, sieve->total), path);
	if (!sieve->traces->nr)
		return diag__fail(sieve->diag, EUNUSABLE,
				  "only interrupts and system calls were recorded in %s; "
				  "record its own branches with -j any,u",
				  path);
	if (unfit > POOR_FIT_PERCENT)
		diag__note_at(sieve->diag, FINDING_POOR_FIT, "%.1f%% in %s", unfit, path);
	return 0;
}

int find_sound_traces(checked_traces *traces, const struct counts *counts, u32 binary,
		      const struct judge *judge, unsigned int nr_threads)
{
	struct sieve sieve = { traces, judge, judge->image->diag, nr_threads };
	int err = sieve__gather(&sieve, counts, binary) ?: sieve__judge(&sieve);

	vec__free(&sieve.fusions);
	vec__free(&sieve.landings);
	vec__free(&sieve.interrupted);
	if (err)
		return err;
	sieve__tidy(&sieve);
	return sieve__sum_up(&sieve);
}
