/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The machine code of a binary, cut into routines: each runs from a symbol or the start of a
 * section to the next one, padding included. A routine is decoded when an address in it is first
 * asked for, so bytes that are not code can only harm the routine that holds them.
 */
#ifndef PERF_FDO_BINARY_CODE_H
#define PERF_FDO_BINARY_CODE_H

#include "binary/arch.h"
#include "binary/symbols.h"

/* For 64 bytes of code: where instructions start, and how many start earlier. */
struct insn_index {
	u64 starts;
	u32 nr_before;
};

struct routine {
	u64 start, end;
	const struct symbol *symbol; /* NULL if none is at the start */
	struct insn *insns; /* without gaps */
	size_t nr_insns;
	struct insn_index *index;
};

struct code {
	const struct image *image;
	const struct arch *arch;
	struct symbols symbols;
	vec(struct routine) routines; /* by address */
	struct routine *recent[1024]; /* by a hash of the address that was asked for */
	int error; /* set for good once a routine could not be decoded for lack of memory */
};

/* An instruction and its routine. */
struct place {
	struct routine *routine;
	const struct insn *insn;
};

/* @image must have passed image__check_code(). NULL if memory is short. */
struct code *code__new(const struct image *image);
void code__delete(struct code *code);

/* The routine that holds @address, or NULL. Only code__routine_at() decodes it. */
struct routine *code__find_routine(struct code *code, u64 address);
struct routine *code__routine_at(struct code *code, u64 address);

/* Returns false unless an instruction starts at exactly @address. */
bool code__locate(struct code *code, u64 address, struct place *place);

/* Steps to the instruction that follows without a gap, in the next routine if need be. */
bool code__step(struct code *code, struct place *place);

/* The instruction of a decoded routine that starts at exactly @address, or NULL. */
const struct insn *routine__insn_at(const struct routine *routine, u64 address);

static inline bool routine__holds(const struct routine *routine, u64 address)
{
	return address >= routine->start && address < routine->end;
}

static inline u64 place__address(const struct place *place)
{
	return place->routine->start + place->insn->offset;
}

#endif
