// SPDX-License-Identifier: GPL-2.0-only
/*
 * An LLVM profile of source lines. First all that goes into it is listed, which asks the debug
 * information in a fixed order. Then threads fill its functions, each while it is in the cache.
 */
#include "base/sort.h"
#include "base/thread.h"
#include "profile/llvm-builder.h"

#define MIN_CHORES_PER_THREAD 32

/* Adding the instructions of a function, or one call that it made. */
struct chore {
	struct llvm_function *top; /* which namesakes share */
	struct function *function;
	struct name *callee; /* NULL for the instructions */
	const struct checked_trace *call;
};

struct workshop {
	struct llvm_tree
		tree; /* its unused root keeps the threads out of each other's cache lines */
	int error;
};

struct agenda {
	struct llvm_builder *builder;
	struct llvm_function **called; /* by routine, once a call of it has been seen */
	vec(struct chore) chores;
	vec(size_t) starts; /* of each top-level function's chores, and their end */
	struct workshop *workshops;
};

/* Where an instruction belongs in the profile. */
struct position {
	struct llvm_function *owner;
	struct llvm_line *line; /* NULL if it only adds to the total */
};

/* The inlined copy that a scope stands for, or its nearest caller that is not @hidden. */
static struct llvm_function *owner_of(struct llvm_builder *b, struct function *function, u32 index,
				      bool *hidden)
{
	struct scope *scope = &function->scopes.at[index];
	struct llvm_function *caller;

	*hidden = false;
	if (scope->memo)
		return scope->memo;

	caller = owner_of(b, function, scope->caller, hidden);
	*hidden |= llvm_hides(scope->origin->name);
	if (*hidden)
		return caller;
	return scope->memo = llvm_tree__function(b->tree, caller,
						 llvm_builder__call_site(b, function, scope),
						 scope->origin->name);
}

static int find_position(struct llvm_builder *b, struct function *function, u32 scope,
			 const struct line_span *source, struct position *position)
{
	struct llvm_site site = llvm_builder__site(b, &function->scopes.at[scope], source->line,
						   source->discriminator);
	bool hidden;

	position->owner = owner_of(b, function, scope, &hidden);
	position->line = hidden ? NULL : llvm_tree__line(b->tree, position->owner, site);
	return position->owner && (hidden || position->line) ? 0 : -ENOMEM;
}

/*
 * A total weighs instructions by their size. A line counts as its busiest instruction. Those that
 * never ran are listed too: a count of 0 tells the compiler that they are cold.
 */
static int add_instructions(struct llvm_builder *b, struct function *function)
{
	struct insn_walk walk = { b->checked, function };
	struct position at = {};
	u32 copies = 1;

	while (insn_walk__next(&walk)) {
		if (walk.has_moved || !at.owner) {
			if (find_position(b, function, walk.scope, &walk.source, &at))
				return -ENOMEM;
			copies = llvm_builder__copies(b, walk.source.discriminator);
		}
		at.owner->item.count += walk.count * walk.place.insn->size;
		if (at.line)
			at.line->item.count = max(at.line->item.count, walk.count * copies);
	}
	return 0;
}

static int add_call(struct llvm_builder *b, const struct chore *chore)
{
	struct function *caller = chore->function;
	struct line_span source = {};
	u64 from = chore->call->from;
	struct position at;
	int err;

	lines__advance(caller->lines, &source, from);
	err = find_position(b, caller, function__scope_at(caller, from), &source, &at);
	return at.line ? llvm_tree__add_calls(b->tree, at.line, chore->callee, chore->call->count) :
			 err;
}

static void agenda__fill_function(void *ctx, size_t item, unsigned int thread)
{
	const struct agenda *agenda = ctx;
	const struct chore *first = &agenda->chores.at[agenda->starts.at[item]];
	const struct chore *past = &agenda->chores.at[agenda->starts.at[item + 1]];
	struct workshop *workshop = &agenda->workshops[thread];
	struct llvm_builder b = *agenda->builder;

	b.tree = &workshop->tree;
	for (const struct chore *chore = first; chore < past && !workshop->error; chore++)
		workshop->error =
			chore->callee ? add_call(&b, chore) : add_instructions(&b, chore->function);
	llvm_tree__finish_function(b.tree, first->top);
}

static int chore__cmp(const void *a, const void *b)
{
	return cmp((uintptr_t)((const struct chore *)a)->top,
		   (uintptr_t)((const struct chore *)b)->top);
}

static int agenda__work_off(struct agenda *agenda)
{
	size_t nr =
		min(agenda->builder->nr_threads, agenda->chores.nr / MIN_CHORES_PER_THREAD) ?: 1;
	int err = 0;

	vec__sort_by(&agenda->chores, top, chore__cmp);
	for (size_t i = 0; i < agenda->chores.nr && !err; i++) {
		if (!i || agenda->chores.at[i].top != agenda->chores.at[i - 1].top)
			err = vec__push(&agenda->starts, i);
	}
	if (err || vec__push(&agenda->starts, agenda->chores.nr))
		return -ENOMEM;
	agenda->workshops = calloc(nr, sizeof(*agenda->workshops));
	if (!agenda->workshops)
		return -ENOMEM;

	run_in_parallel(nr, agenda->starts.nr - 1, agenda__fill_function, agenda);
	for (struct workshop *workshop = agenda->workshops; nr--; workshop++)
		err = llvm_tree__take_in(agenda->builder->tree, &workshop->tree) ?:
			workshop->error						 ?:
										   err;
	return err;
}

static struct llvm_function *top_level(struct llvm_builder *b, struct name *name)
{
	return llvm_tree__function(b->tree, &b->tree->root, (struct llvm_site){}, name);
}

/* The same, for a function of the binary, whose own scope remembers it. */
static struct llvm_function *top_of(struct llvm_builder *b, struct function *function)
{
	struct scope *own = function->scopes.at;

	if (!own->memo)
		own->memo = top_level(b, function->name);
	return own->memo;
}

static int agenda__add(struct agenda *agenda, struct function *function, struct name *callee,
		       const struct checked_trace *call)
{
	struct llvm_function *top = top_of(agenda->builder, function);

	return top ? vec__push(&agenda->chores, top, function, callee, call) : -ENOMEM;
}

static bool has_instructions(struct code *code, const struct function *function)
{
	vec_for_each(piece, &function->pieces) {
		if (code__locate(code, piece->start, &(struct place){}))
			return true;
	}
	return false;
}

static int agenda__add_function(struct agenda *agenda, struct function *function)
{
	if (function->visited || llvm_hides(function->name))
		return 0;
	function->visited = true;
	if (!has_instructions(agenda->builder->checked->code, function))
		return 0;
	return agenda__add(agenda, function, NULL, NULL);
}

/* A profile knows functions by name, so clones that never ran add their cold lines too. */
static int agenda__add_cold_clones(struct agenda *agenda, const struct routine *routine)
{
	const struct function *function =
		llvm_builder__function_at(agenda->builder, routine->start);

	if (!function || !function->visited || !routine->symbol)
		return 0;
	for (const struct symbol *kin = routine->symbol->first_kin; kin; kin = kin->next_kin) {
		struct function *clone = kin == routine->symbol ?
			NULL :
			llvm_builder__clone_at(agenda->builder, function, kin);

		if (clone && agenda__add_function(agenda, clone))
			return -ENOMEM;
	}
	return 0;
}

/* Sets @called to NULL if a branch to @address is no call. */
static int agenda__find_called(struct agenda *agenda, u64 address, struct llvm_function **called)
{
	struct llvm_builder *b = agenda->builder;
	const struct routine *routine = code__find_routine(b->checked->code, address);
	struct llvm_function **known = routine && routine->start == address ?
		&agenda->called[routine - b->checked->code->routines.at] :
		NULL;
	struct name *callee;
	int err;

	*called = known ? *known : NULL;
	if (*called)
		return 0;
	err = llvm_builder__callee(b, address, &callee);
	if (!callee)
		return err;
	*called = top_level(b, callee);
	if (known)
		*known = *called;
	return *called ? 0 : -ENOMEM;
}

static int agenda__add_call(struct agenda *agenda, const struct checked_trace *trace)
{
	struct llvm_function *called;
	struct function *caller;
	int err = agenda__find_called(agenda, trace->to, &called);

	if (!called)
		return err;
	called->head += trace->count;
	caller = llvm_builder__function_at(agenda->builder, trace->from);
	return caller ? agenda__add(agenda, caller, called->item.name, trace) : 0;
}

int llvm_builder__add_lines(struct llvm_builder *b)
{
	struct agenda agenda = { b, calloc(b->checked->code->routines.nr + 1, sizeof(void *)) };
	int err = agenda.called ? 0 : -ENOMEM;

	vec_for_each(hot, &b->hot)
		err = err ?: agenda__add_function(&agenda, hot->function);
	vec_for_each(routine, &b->checked->code->routines) {
		if (!err && checked__counts_of(b->checked, routine))
			err = agenda__add_cold_clones(&agenda, routine);
	}
	vec_for_each(trace, &b->checked->traces) {
		if (!err && trace->has_branch)
			err = agenda__add_call(&agenda, trace);
	}
	err = err ?: agenda__work_off(&agenda);

	free(agenda.called);
	vec__free(&agenda.chores);
	vec__free(&agenda.starts);
	free(agenda.workshops);
	return err;
}
