// SPDX-License-Identifier: GPL-2.0-only
/* BOLT's fdata: a line for each taken branch, and for each block that falls into the next. */
#include "profile/bolt-blocks.h"
#include "profile/bolt-check.h"
#include "profile/bolt-input.h"
#include "profile/bolt-plain.h"
#include "profile/profile.h"

struct edge {
	struct bolt_site from, to;
	u64 count, mispredicts;
};

struct fdata {
	struct checked *checked;
	struct relocs relocs;
	struct bolt_input input;
	struct bolt_blocks blocks;
	vec(struct edge) edges;
};

static bool fdata__is_return(struct fdata *fdata, u64 address)
{
	struct place place;

	return code__locate(fdata->checked->code, address, &place) &&
		place.insn->kind == INSN_RETURN;
}

static struct edge fdata__edge(struct fdata *fdata, u64 from, u64 to, u64 count)
{
	return (struct edge){ bolt_input__site(&fdata->input, &fdata->relocs, from, true),
			      bolt_input__site(&fdata->input, &fdata->relocs, to, false), count };
}

static int fdata__add_branch(struct fdata *fdata, const struct checked_trace *trace)
{
	struct edge edge = fdata__edge(fdata, trace->from, trace->to, trace->count);

	if (edge.from.address == OUTSIDE && edge.to.address == OUTSIDE)
		return 0;
	/* BOLT infers returns from calls. */
	if (fdata__is_return(fdata, trace->from))
		return 0;
	return vec__push(&fdata->edges, edge.from, edge.to, edge.count, trace->mispredicts);
}

/* Where BOLT has moved blocks, fdata__add_moved_blocks() takes over. */
static int fdata__add_fall_through(struct fdata *fdata, u64 from, u64 to, u64 count)
{
	struct edge edge = fdata__edge(fdata, from, to, count);

	if (edge.to.address == OUTSIDE || bolt_input__part_of(&fdata->input, to))
		return 0;
	return vec__push(&fdata->edges, edge.from, edge.to, count);
}

static int fdata__add_fall_throughs(struct fdata *fdata, const struct routine *routine)
{
	const struct insn_count *counts = checked__counts_of(fdata->checked, routine);
	const bool *starts = bolt_blocks__starts(&fdata->blocks, routine);

	for (size_t i = 1; starts && i < routine->nr_insns; i++) {
		const struct insn *insn = &routine->insns[i];

		if (starts[i] && counts[i].fallen_into &&
		    fdata__add_fall_through(fdata, routine->start + insn[-1].offset,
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

	if (trace->end == OUTSIDE || !code__locate(code, trace->to, &target))
		return 0;
	starts = bolt_blocks__starts(&fdata->blocks, target.routine);
	if (!starts || !target.insn->offset || !starts[target.insn - target.routine->insns])
		return 0;

	call = target.insn - 1;
	if (call->kind != INSN_CALL && call->kind != INSN_INDIRECT_CALL)
		return 0;
	if (code__locate(code, trace->from, &source) && source.insn->kind != INSN_RETURN)
		return 0;
	return fdata__add_fall_through(fdata, target.routine->start + call->offset, trace->to,
				       trace->count);
}

/* Blocks that are neighbours in BOLT's output may have been anywhere in its input. */
static int fdata__add_moved_blocks(struct fdata *fdata, const struct checked_trace *trace)
{
	const struct bat_part *part = bolt_input__part_of(&fdata->input, trace->to);
	const struct bat *bat = &fdata->input.bat;
	const struct bat_entry *entry, *next = NULL;
	u64 start;

	if (!part || part != bolt_input__part_of(&fdata->input, trace->end))
		return 0;
	/* A return belongs to the block of its call. */
	start = trace->to - fdata__is_return(fdata, trace->from);

	for (entry = bat__entry_at(bat, part, trace->end); entry;
	     entry = bat__entry_before(bat, part, entry)) {
		if (entry->is_branch)
			continue;
		if (next &&
		    vec__push(&fdata->edges, { part->function, entry->input_offset },
			      { part->function, next->input_offset }, trace->count))
			return -ENOMEM;
		if (entry->address <= start)
			break;
		next = entry;
	}
	return 0;
}

static int edge__cmp(const void *left, const void *right)
{
	const struct edge *a = left, *b = right;

	return bolt_site__cmp(&a->from, &b->from) ?: bolt_site__cmp(&a->to, &b->to);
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

	err = relocs__load(&fdata->relocs, checked->code)      ?:
		bolt_input__init(&fdata->input, checked->code) ?:
		bolt_blocks__init(&fdata->blocks, checked, &fdata->relocs);
	vec_for_each(trace, &checked->traces) {
		if (!err && trace->has_branch)
			err = fdata__add_branch(fdata, trace);
		if (!err && trace->has_branch)
			err = fdata__add_continuation(fdata, trace);
		if (!err && fdata->input.is_translated)
			err = fdata__add_moved_blocks(fdata, trace);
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

static long bolt_write(struct profile_source *source, FILE *out)
{
	struct fdata fdata = { .checked = &source->checked };
	int err;

	if (source->checked.samples.nr)
		return bolt__write_plain(&source->checked, out);

	err = fdata__build(&fdata);
	if (!err && fdata.input.is_translated)
		fputs("boltedcollection\n", out);
	for (size_t i = 0; !err && i < fdata.edges.nr; i++) {
		const struct edge *edge = &fdata.edges.at[i];

		bolt_input__write_site(&fdata.input, &fdata.relocs, edge->from, out);
		bolt_input__write_site(&fdata.input, &fdata.relocs, edge->to, out);
		fprintf(out, "%" PRIu64 " %" PRIu64 "\n", edge->mispredicts, edge->count);
	}
	vec__free(&fdata.edges);
	bolt_blocks__exit(&fdata.blocks);
	bolt_input__exit(&fdata.input);
	relocs__exit(&fdata.relocs);
	return err ?: (long)source->checked.nr_routines_hit;
}

const struct profile_format bolt_format = {
	.name = "bolt",
	.suffix = ".fdata",
	.accepts_bolted = true,
	.check = bolt__check_binary,
	.write = bolt_write,
};
