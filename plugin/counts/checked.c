// SPDX-License-Identifier: GPL-2.0-only
#include "counts/checked.h"

/* Skylake's doubled entries alone make about 1% unfit. */
#define POOR_FIT_PERCENT 5
#define WRONG_BUILD_PERCENT 50

/* In the binary's file, but in none of its code; no instruction is ever found there. */
#define NOT_CODE (OUTSIDE - 1)

static u64 address_of(const struct image *image, u32 binary, u64 location)
{
	u64 address;

	if (location__binary(location) != binary)
		return OUTSIDE;
	return image__address_of(image, location__offset(location), &address) ? address : NOT_CODE;
}

static int checked_trace__cmp(const void *left, const void *right)
{
	const struct checked_trace *a = left, *b = right;
	int by_branch = cmp(a->from, b->from) ?: cmp(a->to, b->to);

	return by_branch ?: cmp(a->end, b->end) ?: cmp(a->has_branch, b->has_branch);
}

static void checked_trace__merge(void *into, const void *from)
{
	struct checked_trace *sum = into;
	const struct checked_trace *other = from;

	sum->count += other->count;
	sum->mispredicts += other->mispredicts;
}

static void checked__fold(struct checked *checked)
{
	vec__sort(&checked->traces, checked_trace__cmp);
	vec__fold(&checked->traces, checked_trace__cmp, checked_trace__merge);
}

static int checked__add(struct checked *checked, const struct trace *trace, u32 binary)
{
	const struct image *image = checked->code->image;
	u32 source = location__binary(trace->from), target = location__binary(trace->to);
	u64 from = address_of(image, binary, trace->from);
	u64 to = address_of(image, binary, trace->to);
	u64 end = to == OUTSIDE ? OUTSIDE : address_of(image, binary, trace__end(trace));
	bool crosses = source == BINARY_KERNEL || target == BINARY_KERNEL;
	bool has_branch = !crosses && source != BINARY_NONE && target != BINARY_NONE;

	if (from == OUTSIDE && to == OUTSIDE)
		return 0;
	if (crosses)
		diag__note(image->diag, FINDING_KERNEL_CROSSING, trace->count);
	if (to != OUTSIDE && end == OUTSIDE && trace__end(trace) != BINARY_NONE)
		diag__note(image->diag, FINDING_RANGE_LEAVES_BINARY, trace->count);
	return vec__push(&checked->traces, from, to, end, trace->count, trace->mispredicts,
			 has_branch);
}

static int checked__gather(struct checked *checked, const struct counts *counts, u32 binary)
{
	vec_for_each(trace, &counts->traces) {
		if (checked__add(checked, trace, binary))
			return -ENOMEM;
	}
	checked__fold(checked);
	return 0;
}

/* Returns false if any part of @trace had to go. */
static bool checked__judge(struct checked *checked, struct checked_trace *trace)
{
	struct diag *diag = checked->code->image->diag;
	bool fits = true;

	if (trace->has_branch && !branch_fits(checked->code, trace->from, trace->to)) {
		diag__note(diag, FINDING_UNFIT_BRANCH, trace->count);
		trace->has_branch = fits = false;
	}
	if (trace->end != OUTSIDE && !range_fits(checked->code, trace->to, trace->end)) {
		diag__note(diag, FINDING_UNFIT_RANGE, trace->count);
		trace->end = OUTSIDE;
		fits = false;
	}
	return fits;
}

static int checked__judge_all(struct checked *checked)
{
	const struct image *image = checked->code->image;
	u64 total = 0, unfit_branches = 0, unfit = 0;
	size_t kept = 0;

	vec_for_each(trace, &checked->traces) {
		bool had_branch = trace->has_branch;

		total += trace->count;
		if (!checked__judge(checked, trace))
			unfit += trace->count;
		if (had_branch && !trace->has_branch)
			unfit_branches += trace->count;
		if (trace->has_branch || trace->end != OUTSIDE)
			checked->traces.at[kept++] = *trace;
	}
	checked->traces.nr = kept;
	if (checked->code->error)
		return checked->code->error;
	if (unfit)
		checked__fold(checked);

	if (percent(unfit_branches, total) > WRONG_BUILD_PERCENT)
		return diag__fail(image->diag, EUNUSABLE,
				  "%.0f%% of the recorded branches do not fit the "
				  "instructions of %s, so another build was recorded; "
				  "name that one with -x, or record again",
				  percent(unfit_branches, total), image->path);
	if (!kept)
		return diag__fail(image->diag, EUNUSABLE,
				  "only interrupts and system calls were recorded in %s; "
				  "record its own branches with -j any,u",
				  image->path);
	if (percent(unfit, total) > POOR_FIT_PERCENT)
		diag__note_at(image->diag, FINDING_POOR_FIT, "%.1f%% in %s", percent(unfit, total),
			      image->path);
	return 0;
}

static struct insn_count *checked__count_at(struct checked *checked, const struct place *place)
{
	struct insn_count **counts =
		&checked->by_routine[place->routine - checked->code->routines.at];

	if (!*counts) {
		*counts = calloc(place->routine->nr_insns, sizeof(**counts));
		if (!*counts)
			return NULL;
		checked->nr_routines_hit++;
	}
	return *counts + (place->insn - place->routine->insns);
}

static int checked__cover(struct checked *checked, const struct checked_trace *trace)
{
	struct insn_count *count;
	struct place place;

	if (trace->has_branch && code__locate(checked->code, trace->from, &place) &&
	    !checked__count_at(checked, &place))
		return -ENOMEM;
	if (!code__locate(checked->code, trace->to, &place))
		return 0;
	count = checked__count_at(checked, &place);

	while (count && trace->end != OUTSIDE) {
		count->executed += trace->count;
		if (place__address(&place) != trace->to)
			count->fallen_into += trace->count;
		if (place__address(&place) == trace->end || !code__step(checked->code, &place))
			break;
		count = checked__count_at(checked, &place);
	}
	return count ? 0 : -ENOMEM;
}

int checked__init(struct checked *checked, const struct counts *counts, u32 binary,
		  struct code *code)
{
	int err;

	*checked = (struct checked){ code };
	err = checked__gather(checked, counts, binary) ?: checked__judge_all(checked);
	if (err)
		return err;

	checked->by_routine = calloc(checked->code->routines.nr + 1, sizeof(struct insn_count *));
	if (!checked->by_routine)
		return -ENOMEM;
	vec_for_each(trace, &checked->traces) {
		if (checked__cover(checked, trace))
			return -ENOMEM;
	}
	return 0;
}

void checked__exit(struct checked *checked)
{
	for (size_t i = 0; checked->by_routine && i < checked->code->routines.nr; i++)
		free(checked->by_routine[i]);
	free(checked->by_routine);
	vec__free(&checked->traces);
}
