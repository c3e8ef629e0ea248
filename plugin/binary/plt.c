// SPDX-License-Identifier: GPL-2.0-only
#include "binary/plt.h"

const struct import *plt__stub_import(struct code *code, const struct relocs *relocs, u64 start,
				      u64 size)
{
	struct place place;
	bool more = code__locate(code, start, &place);

	for (; more && place__address(&place) < start + size; more = code__step(code, &place)) {
		if (place.insn->kind == INSN_INDIRECT_JUMP)
			return relocs__import_at(relocs, place.insn->target);
	}
	return NULL;
}

/* Stubs are short if they need neither lazy binding nor a branch target marker before the jump. */
u64 plt__stub_size(struct code *code, const struct section *plt)
{
	struct place first;

	if (strcmp(plt->name, ".plt") && code__locate(code, plt->address, &first) &&
	    first.insn->kind == INSN_INDIRECT_JUMP)
		return 8;
	return 16;
}

bool section__is_plt(const struct section *section)
{
	return !strcmp(section->name, ".plt") || !strcmp(section->name, ".plt.got") ||
		!strcmp(section->name, ".plt.sec");
}
