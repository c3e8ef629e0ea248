// SPDX-License-Identifier: GPL-2.0-only
/* BOLT's fdata: a line for each taken branch, and for each block that falls into the next. */
#include "profile/bolt-blocks.h"
#include "profile/bolt-check.h"
#include "profile/bolt-names.h"
#include "profile/bolt-plain.h"

struct edge {
	u64 from, to; /* OUTSIDE unless in a function */
	u64 count, mispredicts;
};

struct fdata {
	struct checked *checked;
	struct relocs relocs;
	struct bolt_blocks blocks;
	vec(struct edge) edges;
};

static u64 fdata__known_address(struct fdata *fdata, u64 address)
{
	struct bolt_name name;

	return bolt_name__find(&name, fdata->checked->code, &fdata->relocs, address) ? address :
										       OUTSIDE;
}

static int fdata__add_branch(struct fdata *fdata, const struct checked_trace *trace)
{
	u64 from = fdata__known_address(fdata, trace->from),
	    to = fdata__known_address(fdata, trace->to);
	struct place source;

	if (from == OUTSIDE && to == OUTSIDE)
		return 0;
	/* BOLT infers returns from calls. */
	if (code__locate(fdata->checked->code, from, &source) && source.insn->kind == INSN_RETURN)
		return 0;
	return vec__push(&fdata->edges, from, to, trace->count, trace->mispredicts);
}

static int fdata__add_fall_throughs(struct fdata *fdata, const struct routine *routine)
{
	const struct insn_count *counts = checked__counts_of(fdata->checked, routine);
	const bool *starts = bolt_blocks__starts(&fdata->blocks, routine);

	for (size_t i = 1; starts && i < routine->nr_insns; i++) {
		const struct insn *insn = &routine->insns[i];

		if (starts[i] && counts[i].fallen_into &&
		    fdata__known_address(fdata, routine->start + insn->offset) != OUTSIDE &&
		    vec__push(&fdata->edges, routine->start + insn[-1].offset,
			      routine->start + insn->offset, counts[i].fallen_into))
			return -ENOMEM;
	}
	return 0;
}

/* When a call is the last instruction of its block, the return is what falls into the next. */
static int fdata__add_continuation(struct fdata *fdata, const struct checked_trace *trace)
{
	struct code *code = fdata->checked->code;
	struct place source, target;
	const struct insn *call;
	const bool *starts;

	if (trace->end == OUTSIDE || !code__locate(code, trace->to, &target) ||
	    fdata__known_address(fdata, trace->to) == OUTSIDE)
		return 0;
	starts = bolt_blocks__starts(&fdata->blocks, target.routine);
	if (!starts || !target.insn->offset || !starts[target.insn - target.routine->insns])
		return 0;

	call = target.insn - 1;
	if (call->kind != INSN_CALL && call->kind != INSN_INDIRECT_CALL)
		return 0;
	if (code__locate(code, trace->from, &source) && source.insn->kind != INSN_RETURN)
		return 0;
	return vec__push(&fdata->edges, target.routine->start + call->offset, trace->to,
			 trace->count);
}

static int edge__cmp(const void *left, const void *right)
{
	const struct edge *a = left, *b = right;

	return cmp(a->from, b->from) ?: cmp(a->to, b->to);
}

static void edge__merge(void *into, const void *from)
{
	struct edge *sum = into;
	const struct edge *other = from;

	sum->count += other->count;
	sum->mispredicts += other->mispredicts;
}

static int fdata__build(struct fdata *fdata)
{
	struct checked *checked = fdata->checked;
	int err;

	err = relocs__load(&fdata->relocs, checked->code) ?:
		bolt_blocks__init(&fdata->blocks, checked, &fdata->relocs);
	vec_for_each(trace, &checked->traces) {
		if (!err && trace->has_branch)
			err = fdata__add_branch(fdata, trace);
		if (!err && trace->has_branch)
			err = fdata__add_continuation(fdata, trace);
	}
	vec_for_each(routine, &checked->code->routines) {
		if (!err)
			err = fdata__add_fall_throughs(fdata, routine);
	}
	if (err)
		return err;

	vec__sort(&fdata->edges, edge__cmp);
	vec__fold(&fdata->edges, edge__cmp, edge__merge);
	if (fdata->edges.nr)
		return checked->code->error;
	return diag__fail(checked->code->image->diag, EUNUSABLE,
			  "no recorded branch is an edge of a function with a symbol in %s; "
			  "do not strip it, and record for longer",
			  checked->code->image->path);
}

static void fdata__write_address(struct fdata *fdata, u64 address, FILE *out)
{
	struct bolt_name name;

	if (!bolt_name__find(&name, fdata->checked->code, &fdata->relocs, address)) {
		fputs("0 [unknown] 0 ", out);
		return;
	}
	fputs("1 ", out);
	bolt_name__write(&name, out);
	fprintf(out, " %" PRIx64 " ", address - name.start);
}

static long bolt_write(struct profile_source *source, FILE *out)
{
	struct fdata fdata = { .checked = &source->checked };
	int err;

	if (source->checked.samples.nr)
		return bolt__write_plain(&source->checked, out);

	err = fdata__build(&fdata);
	for (size_t i = 0; !err && i < fdata.edges.nr; i++) {
		const struct edge *edge = &fdata.edges.at[i];

		fdata__write_address(&fdata, edge->from, out);
		fdata__write_address(&fdata, edge->to, out);
		fprintf(out, "%" PRIu64 " %" PRIu64 "\n", edge->mispredicts, edge->count);
	}
	vec__free(&fdata.edges);
	bolt_blocks__exit(&fdata.blocks);
	relocs__exit(&fdata.relocs);
	return err ?: (long)source->checked.nr_routines_hit;
}

const struct profile_format bolt_format = {
	.name = "bolt",
	.suffix = ".fdata",
	.check = bolt__check_binary,
	.write = bolt_write,
};
