// SPDX-License-Identifier: GPL-2.0-only
#include "profile/llvm.h"
#include "profile/llvm-discriminator.h"

#define LINE_OFFSET_MASK 0xffff

static struct llvm_site site_of(const struct llvm_profile *profile, const struct scope *scope,
				u32 line, u32 discriminator)
{
	struct llvm_site site = { (line - scope->decl_line) & LINE_OFFSET_MASK, discriminator };

	if (!profile->flow_sensitive)
		site.discriminator = discriminator__base(discriminator);
	return site;
}

/* clang emits these without a profile's help, under names that are not unique. */
static bool is_initializer(const char *name)
{
	return starts_with(name, "__cxx_global_var_init") || starts_with(name, "__tls_init");
}

static struct llvm_node *function_node(struct llvm_profile *profile, const char *name)
{
	return llvm_tree__findnew(&profile->tree, &profile->tree.root, (struct llvm_site){}, name);
}

/* The nearest scope from @index outwards that a profile may name. */
static u32 outermost_visible(const struct scopes *scopes, u32 index)
{
	u32 visible = index;

	for (; index; index = scopes->list.at[index].caller) {
		if (!*scopes->list.at[index].name || is_initializer(scopes->list.at[index].name))
			visible = scopes->list.at[index].caller;
	}
	return visible;
}

static struct llvm_node *scope_node(struct llvm_profile *profile, const struct scopes *scopes,
				    u32 index)
{
	const struct scope *scope = &scopes->list.at[index];
	struct llvm_node *caller;
	struct llvm_site site;

	if (!index)
		return function_node(profile, scope->name);
	caller = scope_node(profile, scopes, scope->caller);
	site = site_of(profile, &scopes->list.at[scope->caller], scope->call_line,
		       scope->call_discriminator);
	return caller ? llvm_tree__findnew(&profile->tree, caller, site, scope->name) : NULL;
}

/* Where an instruction belongs in the profile. */
struct position {
	u32 scope;
	struct llvm_node *node;
	bool hidden; /* it only adds to the total of ->node, which is a caller */
	struct llvm_site site;
	u32 copies;
};

/* @position is zeroed, or that of another instruction of the same function. */
static int find_position(struct llvm_profile *profile, const struct function *function, u64 address,
			 struct position *position)
{
	const struct scopes *scopes = &function->scopes;
	struct line_row row = lines__at(function->lines, address);
	u32 scope = scopes__at(scopes, address);

	if (!position->node || position->scope != scope) {
		u32 visible = outermost_visible(scopes, scope);

		position->scope = scope;
		position->hidden = visible != scope;
		position->node = scope_node(profile, scopes, visible);
	}
	position->site = site_of(profile, &scopes->list.at[scope], row.line, row.discriminator);
	position->copies = profile->flow_sensitive ? 1 : discriminator__copies(row.discriminator);
	return position->node ? 0 : -ENOMEM;
}

static struct function *function_at(struct llvm_profile *profile, u64 address)
{
	struct function *function = debuginfo__function_at(profile->debuginfo, address);

	return function && !is_initializer(function->name) ? function : NULL;
}

static int add_extent(struct llvm_profile *profile, const struct function *function,
		      const struct extent *extent)
{
	struct code *code = &profile->checked->code;
	struct position position = {};
	struct place place;
	bool more = code__locate(code, extent->start, &place);

	while (more) {
		u64 count = checked__executed(profile->checked, &place);

		if (find_position(profile, function, place__address(&place), &position))
			return -ENOMEM;
		position.node->total += count * place.insn->size;
		if (!position.hidden &&
		    llvm_node__add_line(position.node, position.site, count * position.copies))
			return -ENOMEM;
		more = place__address(&place) + place.insn->size < extent->end &&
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
	vec_for_each(extent, &function->extents) {
		if (add_extent(profile, function, extent))
			return -ENOMEM;
	}
	return 0;
}

static int add_routine(struct llvm_profile *profile, const struct routine *routine)
{
	const struct insn_count *counts = checked__counts_of(profile->checked, routine);

	for (size_t i = 0; i < routine->nr_insns; i++) {
		struct function *function;

		if (!counts[i].executed)
			continue;
		function = debuginfo__function_at(profile->debuginfo,
						  routine->start + routine->insns[i].offset);
		if (!function)
			diag__note(profile->checked->code.image->diag, FINDING_NO_DWARF,
				   counts[i].executed);
		else if (!is_initializer(function->name) && add_function(profile, function))
			return -ENOMEM;
	}
	return 0;
}

/* A profile knows functions by name, so clones that never ran add their cold lines too. */
static int add_cold_clones(struct llvm_profile *profile, const struct routine *routine)
{
	const struct function *function = function_at(profile, routine->start);

	if (!function || !function->visited || !routine->symbol)
		return 0;
	for (const struct symbol *kin = routine->symbol->first_kin; kin; kin = kin->next_kin) {
		struct function *clone;

		if (!debuginfo__has_read(profile->debuginfo, kin->address))
			continue;
		clone = function_at(profile, kin->address);
		if (clone && !strcmp(clone->name, function->name) && add_function(profile, clone))
			return -ENOMEM;
	}
	return 0;
}

static int for_each_hot_routine(struct llvm_profile *profile,
				int (*add)(struct llvm_profile *, const struct routine *))
{
	vec_for_each(routine, &profile->checked->code.routines) {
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

	return end >= suffix_len && !strncmp(name + end - suffix_len, suffix, suffix_len) ?
		       end - suffix_len :
		       len;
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
	if (function->extents.nr > 1)
		return false;
	for (const struct symbol *kin = symbol->first_kin; kin; kin = kin->next_kin) {
		const struct function *other;

		if (!kin->is_code || kin->address == symbol->address)
			continue;
		if (!debuginfo__has_read(profile->debuginfo, kin->address))
			return false;
		other = function_at(profile, kin->address);
		if (other && !strcmp(other->name, function->name))
			return false;
	}
	return true;
}

/* The function that a branch to @address calls. A jump to f.cold is no call of f. */
static const struct function *callee_at(struct llvm_profile *profile, u64 address)
{
	const struct symbols *symbols = &profile->checked->code.symbols;
	const struct symbol *first = symbols__at(symbols, address);
	const struct function *function = first ? function_at(profile, address) : NULL;
	bool starts_extent = false;

	if (!function)
		return NULL;
	vec_for_each(extent, &function->extents)
		starts_extent |= extent->start == address;
	if (!starts_extent)
		return NULL;

	for (const struct symbol *symbol = first; symbol;
	     symbol = symbols__next_alias(symbols, symbol)) {
		if (symbol_names(symbol, function->name))
			return function;
	}
	return is_sole_copy(profile, function, first) ? function : NULL;
}

static int add_call(struct llvm_profile *profile, const struct checked_trace *trace)
{
	const struct function *callee = callee_at(profile, trace->to), *caller;
	struct position position = {};
	struct llvm_node *node;

	if (!callee)
		return 0;
	node = function_node(profile, callee->name);
	if (!node)
		return -ENOMEM;
	node->head += trace->count;

	caller = function_at(profile, trace->from);
	if (!caller)
		return 0;
	if (find_position(profile, caller, trace->from, &position))
		return -ENOMEM;
	return position.hidden ? 0 :
				 llvm_node__add_call(position.node, position.site, callee->name,
						     trace->count);
}

static int llvm_profile__fill(struct llvm_profile *profile)
{
	struct checked *checked = profile->checked;
	const struct image *image = checked->code.image;
	int err;

	profile->flow_sensitive =
		symbols__find(&checked->code.symbols, "__llvm_fs_discriminator__");
	err = debuginfo__open(&profile->debuginfo, image) ?:
		      for_each_hot_routine(profile, add_routine);
	if (!err)
		err = for_each_hot_routine(profile, add_cold_clones);
	vec_for_each(trace, &checked->traces) {
		if (!err && trace->has_branch)
			err = add_call(profile, trace);
	}
	if (!err)
		err = checked->code.error ?: debuginfo__error(profile->debuginfo);
	if (err)
		return err;

	llvm_tree__finish(&profile->tree);
	if (profile->tree.root.total)
		return 0;
	vec_for_each(trace, &checked->traces) {
		if (trace->end != OUTSIDE)
			return diag__fail(
				image->diag, EUNUSABLE,
				"none of the code that ran in %s has debug information; compile it with -g",
				image->path);
	}
	return diag__fail(
		image->diag, EUNUSABLE,
		"the branches in %s form no ranges; record every kind of branch, with -b or -j any,u",
		image->path);
}

int llvm_profile__check(const struct image *image)
{
	/* Its discriminators are probe numbers, and clang would ignore a profile of lines. */
	if (image__find_section(image, ".pseudo_probe_desc"))
		return diag__fail(
			image->diag, EUNUSABLE,
			"%s has pseudo probes, which are not supported; build without -fpseudo-probe-for-profiling",
			image->path);
	return debuginfo__check(image);
}

int llvm_profile__build(struct profile_source *source)
{
	struct llvm_profile *profile;
	int err;

	if (source->llvm)
		return 0;
	profile = calloc(1, sizeof(*profile));
	if (!profile)
		return -ENOMEM;
	profile->checked = &source->checked;

	err = llvm_profile__fill(profile);
	if (err)
		llvm_profile__delete(profile);
	else
		source->llvm = profile;
	return err;
}

void llvm_profile__delete(struct llvm_profile *profile)
{
	if (!profile)
		return;
	llvm_tree__exit(&profile->tree);
	debuginfo__close(profile->debuginfo);
	free(profile);
}
