// SPDX-License-Identifier: GPL-2.0-only
#include <dwarf.h>

#include "binary/scopes.h"

#define AT_GNU_DISCRIMINATOR 0x2136 /* not in elfutils 0.188 */

struct scope_range {
	u64 start, end;
	u32 scope;
};

struct scope_walk {
	struct scopes *scopes;
	vec(struct scope_range) ranges; /* callers before their callees */
};

const char *die_name(Dwarf_Die *die)
{
	static const unsigned int names[] = { DW_AT_linkage_name, DW_AT_MIPS_linkage_name,
					      DW_AT_name };
	Dwarf_Attribute attr;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (dwarf_attr_integrate(die, names[i], &attr))
			return dwarf_formstring(&attr) ?: "";
	}
	return "";
}

static u32 number_or_zero(Dwarf_Attribute *attr)
{
	Dwarf_Word value;

	return attr && !dwarf_formudata(attr, &value) ? value : 0;
}

static int scopes__add(struct scopes *scopes, Dwarf_Die *die, u32 caller)
{
	struct scope scope = { .name = die_name(die), .caller = caller };
	Dwarf_Attribute attr;

	scope.decl_line = number_or_zero(dwarf_attr_integrate(die, DW_AT_decl_line, &attr));
	scope.call_line = number_or_zero(dwarf_attr(die, DW_AT_call_line, &attr));
	scope.call_discriminator = number_or_zero(dwarf_attr(die, AT_GNU_DISCRIMINATOR, &attr));
	if (vec__reserve(&scopes->list, 1))
		return -ENOMEM;
	scopes->list.at[scopes->list.nr++] = scope;
	return 0;
}

static int scope_walk__add_call(struct scope_walk *walk, Dwarf_Die *die, u32 caller)
{
	u32 scope = walk->scopes->list.nr;
	Dwarf_Addr base, start, end;
	ptrdiff_t next = 0;

	while ((next = dwarf_ranges(die, next, &base, &start, &end)) > 0) {
		if (start < end && vec__push(&walk->ranges, start, end, scope))
			return -ENOMEM;
	}
	return next < 0 ? -EBADMSG : scopes__add(walk->scopes, die, caller);
}

static int scope_walk__children(struct scope_walk *walk, Dwarf_Die *parent, u32 scope, int depth)
{
	Dwarf_Die die;
	int ret, err = 0;

	if (depth > MAX_DIE_DEPTH)
		return -EBADMSG;

	for (ret = dwarf_child(parent, &die); !ret && !err; ret = dwarf_siblingof(&die, &die)) {
		u32 callee = walk->scopes->list.nr;

		switch (dwarf_tag(&die)) {
		case DW_TAG_inlined_subroutine:
			err = scope_walk__add_call(walk, &die, scope) ?:
				      scope_walk__children(walk, &die, callee, depth + 1);
			break;
		case DW_TAG_lexical_block:
		case DW_TAG_try_block:
		case DW_TAG_catch_block:
			err = scope_walk__children(walk, &die, scope, depth + 1);
			break;
		}
	}
	return err ?: (ret < 0 ? -EBADMSG : 0);
}

static int scope_span__cmp(const void *a, const void *b)
{
	return cmp(((const struct scope_span *)a)->start, ((const struct scope_span *)b)->start);
}

/* Cuts the code at every end of a range, then paints the pieces, so that callees cover callers. */
static int scope_walk__flatten(struct scope_walk *walk)
{
	struct scopes *scopes = walk->scopes;

	vec_for_each(range, &walk->ranges) {
		if (vec__push(&scopes->spans, range->start) ||
		    vec__push(&scopes->spans, range->end))
			return -ENOMEM;
	}
	vec__sort(&scopes->spans, scope_span__cmp);
	vec__fold(&scopes->spans, scope_span__cmp, NULL);

	vec_for_each(range, &walk->ranges) {
		struct scope_span *span = vec__floor(&scopes->spans, start, range->start);

		for (; span && span->start < range->end; span++)
			span->scope = range->scope;
	}
	return 0;
}

int scopes__load(struct scopes *scopes, Dwarf_Die *function)
{
	struct scope_walk walk = { .scopes = scopes };
	int err;

	err = scopes__add(scopes, function, 0) ?: scope_walk__children(&walk, function, 0, 0);
	if (!err)
		err = scope_walk__flatten(&walk);
	vec__free(&walk.ranges);
	if (err)
		scopes__exit(scopes);
	return err;
}

void scopes__exit(struct scopes *scopes)
{
	vec__free(&scopes->list);
	vec__free(&scopes->spans);
}
