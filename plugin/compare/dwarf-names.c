// SPDX-License-Identifier: GPL-2.0-only
#include <dwarf.h>

#include "binary/die.h"
#include "compare/dwarf-names.h"

struct visitor {
	int (*visit)(void *ctx, const char *name);
	void *ctx;
	struct origins origins;
};

static bool has_code(Dwarf_Die *die)
{
	int tag = dwarf_tag(die);

	if (tag == DW_TAG_subprogram)
		return dwarf_hasattr(die, DW_AT_low_pc) || dwarf_hasattr(die, DW_AT_ranges) ||
			dwarf_hasattr(die, DW_AT_inline);
	return tag == DW_TAG_inlined_subroutine;
}

static int visitor__entry(struct visitor *visitor, Dwarf_Die *die)
{
	const struct origin *origin;
	Dwarf_Attribute attr;
	Dwarf_Die abstract;

	/* Inlined copies are many, and what they stand for is remembered. */
	if (dwarf_tag(die) == DW_TAG_inlined_subroutine &&
	    dwarf_formref_die(dwarf_attr(die, DW_AT_abstract_origin, &attr), &abstract))
		die = &abstract;
	origin = origins__of(&visitor->origins, die);
	if (!origin)
		return -ENOMEM;
	if (origin->name->rank || !*origin->name->str)
		return 0;
	origin->name->rank = 1;
	return visitor->visit(visitor->ctx, origin->name->str);
}

static int visitor__unit(struct visitor *visitor, const Dwarf_Die *root)
{
	struct die_walk walk = { *root };
	int ret;

	if (!root->addr)
		return -EBADMSG;
	while ((ret = die_walk__next(&walk, true)) > 0) {
		ret = has_code(&walk.die) ? visitor__entry(visitor, &walk.die) : 0;
		if (ret)
			break;
	}
	return ret;
}

static Dwarf *open_dwarf(const struct image *image)
{
	return dwarf_begin_elf(image->elf, DWARF_C_READ, NULL);
}

int dwarf_names__visit(const struct image *image, int (*visit)(void *ctx, const char *name),
		       void *ctx, bool *is_partial)
{
	struct visitor visitor = { visit, ctx };
	Dwarf *dwarf = open_dwarf(image);
	Dwarf_Die die, split;
	Dwarf_CU *cu = NULL;
	int ret = -1, err = 0;
	u8 type;

	while (dwarf && !err &&
	       !(ret = dwarf_get_units(dwarf, cu, &cu, NULL, &type, &die, &split))) {
		if (type != DW_UT_type)
			err = visitor__unit(&visitor, type == DW_UT_skeleton ? &split : &die);
		if (err == -EBADMSG) {
			*is_partial = true;
			err = 0;
		}
	}
	*is_partial |= ret < 0;
	origins__exit(&visitor.origins);
	dwarf_end(dwarf);
	return err;
}
