// SPDX-License-Identifier: GPL-2.0-only
#include "profile/llvm.h"
#include "profile/llvm-discriminator.h"

#define LINE_OFFSET_MASK 0xffff
#define MAX_PERCENT_WITHOUT_DWARF 20

/* Where an instruction belongs in the profile. */
struct position {
	u32 scope;
	struct llvm_function *owner;
	struct line_span source;
	struct llvm_line *line; /* NULL if it only adds to the total */
	u32 copies;
};

static struct llvm_site site_of(const struct llvm_profile *profile, const struct scope *scope,
				u32 line, u32 discriminator)
{
	return (struct llvm_site){
		.offset = (line - scope->origin->decl_line) & LINE_OFFSET_MASK,
		.discriminator = profile->flow_sensitive ? discriminator :
							   discriminator__base(discriminator),
	};
}

/* clang can use no profile of initializers, whose names are not unique. */
static bool is_hidden(const struct name *name)
{
	return !*name->str || starts_with(name->str, "__cxx_global_var_init") ||
		starts_with(name->str, "__tls_init");
}

static struct llvm_function *top_level(struct llvm_profile *profile, struct name *name)
{
	return llvm_tree__function(&profile->tree, &profile->tree.root, (struct llvm_site){}, name);
}

/* The inlined copy that a scope stands for, or its nearest caller that is not @hidden. */
static struct llvm_function *owner_of(struct llvm_profile *profile, struct function *function,
				      u32 index, bool *hidden)
{
	struct scope *scope = &function->scopes.at[index];
	struct llvm_function *caller;
	struct llvm_site site;

	*hidden = false;
	if (scope->memo)
		return scope->memo;
	if (!index)
		return scope->memo = top_level(profile, scope->origin->name);

	caller = owner_of(profile, function, scope->caller, hidden);
	*hidden |= is_hidden(scope->origin->name);
	if (*hidden)
		return caller;
	site = site_of(profile, &function->scopes.at[scope->caller], scope->call_line,
		       scope->call_discriminator);
	return scope->memo = llvm_tree__function(&profile->tree, caller, site, scope->origin->name);
}

/* @position is zeroed, or that of an earlier instruction of the same function. */
static int find_position(struct llvm_profile *profile, struct function *function, u64 address,
			 struct position *position)
{
	u32 scope = function__scope_at(function, address);
	struct line_span *source = &position->source;
	bool hidden;

	if (address < source->end && scope == position->scope)
		return 0;

	lines__advance(function->lines, source, address);
	position->scope = scope;
	position->copies =
		profile->flow_sensitive ? 1 : discriminator__copies(source->discriminator);
	position->owner = owner_of(profile, function, scope, &hidden);
	position->line = NULL;
	if (hidden)
		return position->owner ? 0 : -ENOMEM;

	position->line = llvm_tree__line(
		&profile->tree, position->owner,
		site_of(profile, &function->scopes.at[scope], source->line, source->discriminator));
	return position->line ? 0 : -ENOMEM;
}

static struct function *function_at(struct llvm_profile *profile, u64 address)
{
	struct function *function = debuginfo__function_at(profile->debuginfo, address);

	return function && !is_hidden(function->name) ? function : NULL;
}

/* A total weighs instructions by their size. A line counts as its busiest instruction. */
static int add_piece(struct llvm_profile *profile, struct function *function,
		     const struct piece *piece)
{
	struct code *code = profile->checked->code;
	struct position at = {};
	struct place place;
	bool more = code__locate(code, piece->start, &place);

	while (more) {
		u64 count = checked__executed(profile->checked, &place);

		if (find_position(profile, function, place__address(&place), &at))
			return -ENOMEM;
		at.owner->item.count += count * place.insn->size;
		if (at.line)
			at.line->item.count = max(at.line->item.count, count * at.copies);
		more = place__address(&place) + place.insn->size < piece->end &&
			code__step(code, &place);
	}
	return 0;
}

/* Its lines that never ran are listed too: a count of 0 tells the compiler that they are cold. */
static int add_function(struct llvm_profile *profile, struct function *function)
{
	if (function->visited)
		return 0;
	function->visited = true;
	vec_for_each(piece, &function->pieces) {
		if (add_piece(profile, function, piece))
			return -ENOMEM;
	}
	return 0;
}

static int add_routine(struct llvm_profile *profile, const struct routine *routine)
{
	const struct insn_count *counts = checked__counts_of(profile->checked, routine);
	struct function *function = NULL;

	for (size_t i = 0; i < routine->nr_insns; i++) {
		u64 address = routine->start + routine->insns[i].offset;

		profile->nr_executed += counts[i].executed;
		if (!counts[i].executed || (function && function__piece_at(function, address)))
			continue;
		function = debuginfo__function_at(profile->debuginfo, address);
		if (!function)
			debuginfo__note_miss(profile->debuginfo, address, counts[i].executed);
		else if (!is_hidden(function->name) && add_function(profile, function))
			return -ENOMEM;
	}
	return 0;
}

/* The function at @kin, if it has the name of @function and its unit has samples. */
static struct function *clone_at(struct llvm_profile *profile, const struct function *function,
				 const struct symbol *kin)
{
	struct function *clone = NULL;

	if (debuginfo__has_asked(profile->debuginfo, kin->address))
		clone = debuginfo__function_at(profile->debuginfo, kin->address);
	return clone && clone->name == function->name ? clone : NULL;
}

/* A profile knows functions by name, so clones that never ran add their cold lines too. */
static int add_cold_clones(struct llvm_profile *profile, const struct routine *routine)
{
	const struct function *function = function_at(profile, routine->start);

	if (!function || !function->visited || !routine->symbol)
		return 0;
	for (const struct symbol *kin = routine->symbol->first_kin; kin; kin = kin->next_kin) {
		struct function *clone = clone_at(profile, function, kin);

		if (clone && add_function(profile, clone))
			return -ENOMEM;
	}
	return 0;
}

static int for_each_hot_routine(struct llvm_profile *profile,
				int (*add)(struct llvm_profile *, const struct routine *))
{
	vec_for_each(routine, &profile->checked->code->routines) {
		if (checked__counts_of(profile->checked, routine) && add(profile, routine))
			return -ENOMEM;
	}
	return 0;
}

/* Removes @suffix and what follows it from the first @len bytes, if that holds no other dot. */
static size_t strip_suffix(const char *name, size_t len, const char *suffix)
{
	const char *dot = memrchr(name, '.', len);
	size_t suffix_len = strlen(suffix), end = dot ? dot + 1 - name : 0;

	if (end < suffix_len || strncmp(name + end - suffix_len, suffix, suffix_len))
		return len;
	return end - suffix_len;
}

static bool symbol_names(const struct symbol *symbol, const char *name)
{
	size_t len = strip_suffix(symbol->name, strlen(symbol->name), ".llvm.");

	len = strip_suffix(symbol->name, len, ".part.");
	return !strncmp(symbol->name, name, len) && !name[len];
}

/* Whether no other code has the function's name. Units without samples are judged by symbols. */
static bool is_sole_copy(struct llvm_profile *profile, const struct function *function,
			 const struct symbol *symbol)
{
	if (function->pieces.nr > 1)
		return false;
	for (const struct symbol *kin = symbol->first_kin; kin; kin = kin->next_kin) {
		if (!kin->is_code || kin->address == symbol->address)
			continue;
		if (!debuginfo__has_asked(profile->debuginfo, kin->address) ||
		    clone_at(profile, function, kin))
			return false;
	}
	return true;
}

/* The function that a branch to @address calls. A jump to f.cold is no call of f. */
static const struct function *callee_at(struct llvm_profile *profile, u64 address)
{
	const struct symbols *symbols = &profile->checked->code->symbols;
	const struct symbol *first = symbols__at(symbols, address);
	const struct function *function = first ? function_at(profile, address) : NULL;
	const struct piece *piece = function ? function__piece_at(function, address) : NULL;

	if (!piece || piece->start != address)
		return NULL;
	for (const struct symbol *symbol = first; symbol;
	     symbol = symbols__next_alias(symbols, symbol)) {
		if (symbol_names(symbol, function->name->str))
			return function;
	}
	return is_sole_copy(profile, function, first) ? function : NULL;
}

static int add_call(struct llvm_profile *profile, const struct checked_trace *trace)
{
	const struct function *callee = callee_at(profile, trace->to);
	struct llvm_function *called;
	struct position at = {};
	struct function *caller;
	struct llvm_item *call;

	if (!callee)
		return 0;
	called = top_level(profile, callee->name);
	if (!called)
		return -ENOMEM;
	called->head += trace->count;

	caller = function_at(profile, trace->from);
	if (caller && find_position(profile, caller, trace->from, &at))
		return -ENOMEM;
	if (!at.line)
		return 0;
	call = llvm_tree__call(&profile->tree, at.line, callee->name);
	if (!call)
		return -ENOMEM;
	call->count += trace->count;
	return 0;
}

static int explain_empty(const struct checked *checked)
{
	const struct image *image = checked->code->image;

	vec_for_each(trace, &checked->traces) {
		if (trace->end != OUTSIDE)
			return diag__fail(image->diag, EUNUSABLE,
					  "none of the code that ran in %s has debug information; "
					  "compile it with -g",
					  image->path);
	}
	return diag__fail(image->diag, EUNUSABLE,
			  "the branches in %s form no ranges; "
			  "record every kind of branch, with -b or -j any,u",
			  image->path);
}

/* PLT stubs and start-up code never have any. */
static void note_missing_dwarf(const struct llvm_profile *profile, u64 nr_missing)
{
	const struct image *image = profile->checked->code->image;
	double share = percent(nr_missing, profile->nr_executed);

	if (share > MAX_PERCENT_WITHOUT_DWARF)
		diag__list(image->diag, FINDING_HOT_WITHOUT_DWARF, "%.1f%% of what ran in %s",
			   share, base_name(image->path));
}

/* Static functions of one name, in different files. */
static int note_namesakes(struct llvm_profile *profile, const struct routine *routine)
{
	const struct symbol *symbol = routine->symbol;
	const struct function *function = function_at(profile, routine->start);

	if (!symbol || !function || !function->visited)
		return 0;
	for (const struct symbol *kin = symbol->first_kin; kin; kin = kin->next_kin) {
		if (kin->is_code && kin->address != symbol->address &&
		    !strcmp(kin->name, symbol->name))
			diag__list(profile->checked->code->image->diag, FINDING_SAME_NAME, "%s",
				   function->name->str);
	}
	return 0;
}

static int llvm_profile__fill(struct llvm_profile *profile)
{
	struct checked *checked = profile->checked;
	const u64 *nr_missing = &checked->code->image->diag->findings[FINDING_NO_DWARF].count;
	u64 nr_missing_before = *nr_missing;
	int err;

	profile->flow_sensitive =
		symbols__find(&checked->code->symbols, "__llvm_fs_discriminator__");
	err = for_each_hot_routine(profile, add_routine) ?:
		for_each_hot_routine(profile, add_cold_clones);
	vec_for_each(trace, &checked->traces) {
		if (!err && trace->has_branch)
			err = add_call(profile, trace);
	}
	if (!err)
		err = checked->code->error ?: debuginfo__report(profile->debuginfo);
	if (err)
		return err;

	llvm_tree__finish(&profile->tree);
	if (!profile->tree.root.item.count)
		return explain_empty(checked);
	note_missing_dwarf(profile, *nr_missing - nr_missing_before);
	return for_each_hot_routine(profile, note_namesakes);
}

int llvm_profile__check(const struct image *image)
{
	/* Its discriminators are probe numbers, and clang would ignore a profile of lines. */
	if (image__find_section(image, ".pseudo_probe_desc"))
		return diag__fail(image->diag, EUNUSABLE,
				  "%s has pseudo probes, which are not supported; "
				  "build without -fpseudo-probe-for-profiling",
				  image->path);
	return 0;
}

int llvm_profile__build(struct profile_source *source)
{
	struct llvm_profile *profile;
	int err;

	if (source->llvm)
		return 0;
	if (analysis__need_debuginfo(source->analysis))
		return -ENOMEM;
	profile = calloc(1, sizeof(*profile));
	if (!profile)
		return -ENOMEM;
	profile->checked = &source->checked;
	profile->debuginfo = source->analysis->debuginfo;

	err = llvm_profile__fill(profile);
	if (!err) {
		source->llvm = profile;
		return 0;
	}
	/* Its functions and names bear our marks now. */
	llvm_profile__delete(profile);
	debuginfo__delete(source->analysis->debuginfo);
	source->analysis->debuginfo = NULL;
	return err;
}

void llvm_profile__delete(struct llvm_profile *profile)
{
	if (!profile)
		return;
	llvm_tree__exit(&profile->tree);
	free(profile);
}
