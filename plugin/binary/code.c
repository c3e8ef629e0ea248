// SPDX-License-Identifier: GPL-2.0-only
#include "binary/code.h"
#include "binary/kernel/forms.h"

/* A symbol inside a function is a label or a second entry, not a routine of its own. */
static bool starts_routine(const struct symbol *symbol, const struct routine *last)
{
	if (!symbol->is_code)
		return false;
	return !last->symbol || symbol->address - last->start >= max(last->symbol->size, 1);
}

static int code__split_section(struct code *code, const struct section *section)
{
	u64 end = section->address + min(section->size, UINT32_MAX);
	const struct symbols *symbols = &code->symbols;
	size_t i = count_up_to(symbols->list.at, symbols->list.nr, address, section->address);

	while (i && symbols->list.at[i - 1].address == section->address)
		i--;
	if (vec__push(&code->routines, .start = section->address, .end = end))
		return -ENOMEM;

	for (; i < symbols->list.nr && symbols->list.at[i].address < end; i++) {
		const struct symbol *symbol = &symbols->list.at[i];
		struct routine *last = vec__last(&code->routines);

		if (!starts_routine(symbol, last))
			continue;
		if (symbol->address == last->start) {
			last->symbol = symbol;
			continue;
		}
		last->end = symbol->address;
		if (vec__push(&code->routines, .start = symbol->address, .end = end,
			      .symbol = symbol))
			return -ENOMEM;
	}
	return 0;
}

struct code *code__new(const struct image *image)
{
	struct code *code = malloc(sizeof(*code));
	int err;

	if (!code)
		return NULL;
	*code = (struct code){ .image = image, .arch = arch__of(&image->ehdr) };
	err = symbols__load(&code->symbols, image);

	vec_for_each(section, &image->sections) {
		bool overlaps =
			code->routines.nr && vec__last(&code->routines)->end > section->address;

		if (!err && section->is_code && !overlaps)
			err = code__split_section(code, section);
	}
	if (!err)
		return code;
	code__delete(code);
	return NULL;
}

void code__delete(struct code *code)
{
	if (!code)
		return;
	vec_for_each(routine, &code->routines) {
		free(routine->insns);
		free(routine->index);
	}
	vec__free(&code->routines);
	symbols__exit(&code->symbols);
	free(code);
}

static int routine__index(struct routine *routine, const struct insn *insns, size_t nr)
{
	routine->index = calloc((routine->end - routine->start) / 64 + 1, sizeof(*routine->index));
	if (!routine->index)
		return -ENOMEM;
	while (nr--) {
		struct insn_index *index = &routine->index[insns[nr].offset / 64];

		index->starts |= BIT(insns[nr].offset % 64);
		index->nr_before = nr;
	}
	return 0;
}

static int code__decode(struct code *code, struct routine *routine)
{
	struct cursor rest = image__bytes_at(code->image, routine->start);
	struct cursor bytes = cursor__slice(&rest, routine->end - routine->start);
	vec(struct insn) insns = {};
	u32 offset = 0;

	if (!bytes.left)
		return 0;
	while (bytes.left && !vec__reserve(&insns, 1 + bytes.left / 8)) {
		struct insn *insn = &insns.at[insns.nr++];

		code->arch->decode(insn, bytes, routine->start + offset);
		if (symbols__mark_as_data(&code->symbols, routine->start + offset))
			*insn = (struct insn){ .kind = INSN_INVALID, .size = insn->size };
		insn->offset = offset;
		if (insn->kind == INSN_JUMP && code->image->sites &&
		    is_return_site(code->image, routine->start + offset))
			insn->kind = INSN_RETURN;
		offset += insn->size;
		cursor__take(&bytes, insn->size);
	}
	if (bytes.left || routine__index(routine, insns.at, insns.nr)) {
		vec__free(&insns);
		return -ENOMEM;
	}
	vec__trim(&insns);
	routine->insns = insns.at;
	routine->nr_insns = insns.nr;
	return 0;
}

struct routine *code__find_routine(struct code *code, u64 address)
{
	struct routine **recent = &code->recent[address / 128 % ARRAY_SIZE(code->recent)], *routine;

	if (*recent && routine__holds(*recent, address))
		return *recent;
	if (!code->routines.nr || address >= vec__last(&code->routines)->end)
		return NULL;
	routine = vec__floor(&code->routines, start, address);
	if (!routine || !routine__holds(routine, address))
		return NULL;
	*recent = routine;
	return routine;
}

struct routine *code__routine_at(struct code *code, u64 address)
{
	struct routine *routine = code__find_routine(code, address);

	if (routine && !routine->insns && !code->error)
		code->error = code__decode(code, routine);
	return routine && routine->insns ? routine : NULL;
}

const struct insn *routine__insn_at(const struct routine *routine, u64 address)
{
	u64 offset = address - routine->start, bit = BIT(offset % 64);
	const struct insn_index *index;

	if (!routine__holds(routine, address))
		return NULL;
	index = &routine->index[offset / 64];
	if (!(index->starts & bit))
		return NULL;
	return &routine->insns[index->nr_before + __builtin_popcountll(index->starts & (bit - 1))];
}

bool code__locate(struct code *code, u64 address, struct place *place)
{
	place->routine = code__routine_at(code, address);
	place->insn = place->routine ? routine__insn_at(place->routine, address) : NULL;
	return place->insn;
}

bool code__step(struct code *code, struct place *place)
{
	if (++place->insn < place->routine->insns + place->routine->nr_insns)
		return true;
	return code__locate(code, place->routine->end, place);
}
