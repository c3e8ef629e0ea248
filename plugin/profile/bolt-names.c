// SPDX-License-Identifier: GPL-2.0-only
#include "profile/bolt-names.h"

/* Local symbols of one name are numbered in address order. */
static u32 local_number(const struct symbol *symbol)
{
	u32 number = 1;

	for (const struct symbol *kin = symbol->first_kin; kin != symbol; kin = kin->next_kin)
		number += kin->is_local && !strcmp(kin->name, symbol->name);
	return number;
}

/* The function that the PLT stub at @start jumps to, or NULL. */
static const char *stub_import(struct code *code, const struct relocs *relocs, u64 start, u64 size)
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
static u64 stub_size(struct code *code, const struct section *plt)
{
	struct place first;

	if (strcmp(plt->name, ".plt") && code__locate(code, plt->address, &first) &&
	    first.insn->kind == INSN_INDIRECT_JUMP)
		return 8;
	return 16;
}

static bool is_plt(const struct section *section)
{
	return !strcmp(section->name, ".plt") || !strcmp(section->name, ".plt.got") ||
	       !strcmp(section->name, ".plt.sec");
}

static void name_stub(struct bolt_name *name, struct code *code, const struct relocs *relocs,
		      const struct section *plt, u64 address)
{
	u64 size = stub_size(code, plt), start = address - (address - plt->address) % size;
	const char *import = stub_import(code, relocs, start, size);

	if (import)
		*name = (struct bolt_name){ "", import, "@PLT", .start = start };
	else
		*name = (struct bolt_name){ "__BOLT_PSEUDO_", plt->name, "",
					    .start = plt->address };
}

bool bolt_name__find(struct bolt_name *name, struct code *code, const struct relocs *relocs,
		     u64 address)
{
	const struct section *section = image__section_at(code->image, address);
	const struct routine *routine = code__routine_at(code, address);

	if (!section || !routine)
		return false;
	if (is_plt(section)) {
		name_stub(name, code, relocs, section, address);
		return true;
	}
	if (!routine->symbol)
		return false;

	*name = (struct bolt_name){ "", routine->symbol->name, "", .start = routine->start };
	if (routine->symbol->is_local)
		name->number = local_number(routine->symbol);
	return true;
}

void bolt_name__write(const struct bolt_name *name, FILE *out)
{
	fputs(name->prefix, out);
	for (const char *rest = name->name; *rest;) {
		size_t plain = strcspn(rest, " \\\n");

		fwrite(rest, 1, plain, out);
		rest += plain;
		/* No escape can hide the end of a line. */
		if (*rest)
			fprintf(out, "\\%c", *rest == '\n' ? 'n' : *rest);
		rest += !!*rest;
	}
	fputs(name->suffix, out);
	if (name->number)
		fprintf(out, "/%u", name->number);
}
