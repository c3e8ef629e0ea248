// SPDX-License-Identifier: GPL-2.0-only
/* An LLVM profile of source lines. */
#include "profile/llvm-builder.h"

/* Where an instruction belongs in the profile. */
struct position {
	struct llvm_function *owner;
	struct llvm_line *line; /* NULL if it only adds to the total */
};

static struct llvm_function *top_level(struct llvm_builder *b, struct name *name)
{
	return llvm_tree__function(b->tree, &b->tree->root, (struct llvm_site){}, name);
}

/* The inlined copy that a scope stands for, or its nearest caller that is not @hidden. */
static struct llvm_function *owner_of(struct llvm_builder *b, struct function *function, u32 index,
				      bool *hidden)
{
	struct scope *scope = &function->scopes.at[index];
	struct llvm_function *caller;

	*hidden = false;
	if (scope->memo)
		return scope->memo;
	if (!index)
		return scope->memo = top_level(b, scope->origin->name);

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
static int add_function(struct llvm_builder *b, struct function *function)
{
	struct insn_walk walk = { b->checked, function };
	struct position at = {};
	u32 copies = 1;

	if (function->visited || llvm_hides(function->name))
		return 0;
	function->visited = true;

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

/* A profile knows functions by name, so clones that never ran add their cold lines too. */
static int add_cold_clones(struct llvm_builder *b, const struct routine *routine)
{
	const struct function *function = llvm_builder__function_at(b, routine->start);

	if (!function || !function->visited || !routine->symbol)
		return 0;
	for (const struct symbol *kin = routine->symbol->first_kin; kin; kin = kin->next_kin) {
		struct function *clone = llvm_builder__clone_at(b, function, kin);

		if (clone && add_function(b, clone))
			return -ENOMEM;
	}
	return 0;
}

static int add_call(struct llvm_builder *b, const struct checked_trace *trace)
{
	struct llvm_function *called;
	struct line_span source = {};
	struct function *caller;
	struct position at;
	struct name *callee;
	int err = llvm_builder__callee(b, trace->to, &callee);

	if (!callee)
		return err;
	called = top_level(b, callee);
	if (!called)
		return -ENOMEM;
	called->head += trace->count;

	caller = llvm_builder__function_at(b, trace->from);
	if (!caller)
		return 0;
	lines__advance(caller->lines, &source, trace->from);
	err = find_position(b, caller, function__scope_at(caller, trace->from), &source, &at);
	return at.line ? llvm_tree__add_calls(b->tree, at.line, callee, trace->count) : err;
}

int llvm_builder__add_lines(struct llvm_builder *b)
{
	int err = 0;

	vec_for_each(hot, &b->hot)
		err = err ?: add_function(b, hot->function);
	vec_for_each(routine, &b->checked->code->routines) {
		if (!err && checked__counts_of(b->checked, routine))
			err = add_cold_clones(b, routine);
	}
	vec_for_each(trace, &b->checked->traces) {
		if (!err && trace->has_branch)
			err = add_call(b, trace);
	}
	return err;
}
