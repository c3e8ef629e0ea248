// SPDX-License-Identifier: GPL-2.0-only
/*
 * The profile symbol list. clang takes a function for cold if it is listed and has no samples, so
 * the list comes from DWARF: a function that has only a symbol could not have had any.
 */
#include <dwarf.h>

#include "profile/llvm-builder.h"

struct lister {
	struct llvm_builder *builder;
	struct origins origins;
};

/* The linker leaves discarded code at address 0 or thereabouts. */
static bool is_function_with_code(Dwarf_Die *die, const struct image *image)
{
	Dwarf_Addr start;

	if (dwarf_tag(die) != DW_TAG_subprogram)
		return false;
	if (!dwarf_lowpc(die, &start))
		return image__is_code(image, start);
	return dwarf_hasattr(die, DW_AT_ranges);
}

static int lister__add(struct lister *lister, Dwarf_Die *die)
{
	const struct origin *origin = origins__of(&lister->origins, die);
	struct name *name =
		origin ? llvm_tree__name(lister->builder->tree, origin->name->str) : NULL;

	if (!name)
		return -ENOMEM;
	return llvm_hides(name) ? 0 : vec__push(&lister->builder->profile->symbol_list, name);
}

/* What cannot be read has no samples either, and must not be listed. */
static int lister__visit(void *ctx, Dwarf_Die *root)
{
	struct lister *lister = ctx;
	struct llvm_builder *b = lister->builder;
	struct die_walk walk = { root ? *root : (Dwarf_Die){} };
	size_t nr_before = b->profile->symbol_list.nr;
	int ret = 0;

	while (root && (ret = die_walk__next(&walk, true)) > 0) {
		if (is_function_with_code(&walk.die, b->checked->code->image) &&
		    lister__add(lister, &walk.die))
			return -ENOMEM;
	}
	if (ret)
		b->profile->symbol_list.nr = nr_before;
	return 0;
}

int llvm_builder__list_symbols(struct llvm_builder *b)
{
	struct lister lister = { b };
	int err = debuginfo__visit_units(b->debuginfo, lister__visit, &lister);

	origins__exit(&lister.origins);
	return err;
}
