// SPDX-License-Identifier: GPL-2.0-only
#include "binary/kernel/forms.h"
#include "binary/location.h"
#include "binary/verdict.h"

/* The padding before a kernel's function, where calls land that count their depth. */
#define CALL_THUNK_SIZE 16

/* A patched range may be at several places at once; none is further ahead than an alternative. */
#define WINDOW 256

static bool judge__fetch(const struct judge *judge, u64 address, struct insn *insn)
{
	struct cursor bytes;
	struct place place;

	if (judge->code) {
		if (!code__locate(judge->code, address, &place))
			return false;
		*insn = *place.insn;
		return true;
	}

	bytes = image__bytes_at(judge->image, address);
	if (!bytes.left || !image__is_code(judge->image, address))
		return false;
	arch__of(&judge->image->ehdr)->decode(insn, bytes, address);
	return true;
}

/* All instructions that can start at @address. Returns whether there are any. */
static bool judge__fetch_forms(const struct judge *judge, u64 address, struct forms *forms)
{
	forms->nr = judge__fetch(judge, address, forms->at);
	if (judge->image->sites)
		forms__add_patched(forms, judge->image, address);
	return forms->nr;
}

static bool judge__has_insn(const struct judge *judge, u64 address)
{
	struct forms forms;

	return judge__fetch(judge, address, forms.at) || judge__fetch_forms(judge, address, &forms);
}

static bool judge__can_go(const struct judge *judge, const struct insn *insn, u64 to)
{
	const struct patch_sites *sites = judge->image->sites;

	if (!insn__is_direct(insn) || insn->target == to)
		return insn__is_branch(insn);
	if (!sites)
		return false;
	/* A module calls the kernel directly. */
	if (to == OUTSIDE)
		return !image__is_code(judge->image, insn->target);
	return sites->has_call_thunks && to < insn->target && insn->target - to <= CALL_THUNK_SIZE;
}

static bool judge__any_can_go(const struct judge *judge, u64 from, u64 to, bool only_conditional)
{
	struct forms forms;

	if (!only_conditional && judge__fetch(judge, from, forms.at) &&
	    judge__can_go(judge, forms.at, to))
		return true;

	judge__fetch_forms(judge, from, &forms);
	for (const struct insn *insn = forms.at; insn < forms.at + forms.nr; insn++) {
		if ((!only_conditional || insn->kind == INSN_COND_JUMP) &&
		    judge__can_go(judge, insn, to))
			return true;
	}
	return false;
}

static bool judge__is_entry(const struct judge *judge, u64 address)
{
	const struct patch_sites *sites = judge->image->sites;

	return sites &&
		(address_range__holds(&sites->irq_text, address) ||
		 address_range__holds(&sites->entry_text, address));
}

enum branch_verdict judge__branch(const struct judge *judge, u64 *from, u64 to)
{
	struct insn insn;

	if (to != OUTSIDE && !judge__has_insn(judge, to))
		return BRANCH_UNFIT;
	if (*from == OUTSIDE)
		return BRANCH_FITS;
	if (judge->image->sites && is_trap_return(judge->image, *from))
		return BRANCH_TRAP;
	if (judge__any_can_go(judge, *from, to, false))
		return BRANCH_FITS;

	if (judge__fetch(judge, *from, &insn) && insn.may_fuse &&
	    judge__any_can_go(judge, *from + insn.size, to, true)) {
		*from += insn.size;
		return BRANCH_FITS;
	}
	/* Interrupts in a module lead out of it. */
	if (judge__is_entry(judge, to) || (judge->image->kind == KIND_MODULE && to == OUTSIDE))
		return judge__has_insn(judge, *from) ? BRANCH_TRAP : BRANCH_UNFIT;
	return BRANCH_UNFIT;
}

static bool insn__can_end(const struct insn *insn, enum range_end how)
{
	if (how == END_TRAP)
		return insn->kind == INSN_SYSCALL;
	return how == END_ANYWHERE || insn__is_branch(insn);
}

static bool judge__patched_range(const struct judge *judge, u64 start, u64 end, enum range_end how)
{
	bool is_reached[WINDOW] = {};
	struct forms forms;
	u64 furthest = start;

	is_reached[start % WINDOW] = true;
	for (u64 at = start; at <= min(furthest, end) && at >= start; at++) {
		if (!is_reached[at % WINDOW])
			continue;
		is_reached[at % WINDOW] = false;

		judge__fetch_forms(judge, at, &forms);
		for (const struct insn *insn = forms.at; insn < forms.at + forms.nr; insn++) {
			if (at == end && insn__can_end(insn, how))
				return true;
			if (insn__falls_through(insn)) {
				is_reached[(at + insn->size) % WINDOW] = true;
				furthest = max(furthest, at + insn->size);
			}
		}
	}
	return false;
}

static bool judge__decoded_range(const struct judge *judge, u64 start, u64 end, enum range_end how)
{
	struct place place;

	if (start > end || !code__locate(judge->code, start, &place))
		return false;
	while (place__address(&place) < end) {
		if (!insn__falls_through(place.insn) ||
		    place__address(&place) + place.insn->size > end ||
		    !code__step(judge->code, &place))
			return false;
	}
	return insn__can_end(place.insn, how);
}

static bool judge__raw_range(const struct judge *judge, u64 start, u64 end, enum range_end how)
{
	struct insn insn;

	for (u64 at = start; at <= end && judge__fetch(judge, at, &insn); at += insn.size) {
		if (at == end || !insn__falls_through(&insn))
			return at == end && insn__can_end(&insn, how);
	}
	return false;
}

bool judge__range(const struct judge *judge, u64 start, u64 end, enum range_end how)
{
	if ((judge->code ? judge__decoded_range : judge__raw_range)(judge, start, end, how))
		return true;
	return judge->image->sites && judge__patched_range(judge, start, end, how);
}

u64 judge__settle(const struct judge *judge, u64 address, int step)
{
	struct insn insn;

	for (int i = 0; judge->image->sites && address != OUTSIDE && i < WINDOW; i++) {
		if (judge__fetch(judge, address + (s64)i * step, &insn))
			return address + (s64)i * step;
	}
	return address;
}

bool judge__sample(const struct judge *judge, u64 *address)
{
	if (!judge__has_insn(judge, *address))
		return false;
	*address = judge__settle(judge, *address, -1);
	return judge__fetch(judge, *address, &(struct insn){});
}

u64 judge__next_branch(const struct judge *judge, u64 start, bool is_not_taken)
{
	struct insn insn;

	if (is_not_taken && (!judge__fetch(judge, start, &insn) || insn.kind != INSN_COND_JUMP))
		return NOT_CODE;
	for (u64 at = start + (is_not_taken ? insn.size : 0); judge__fetch(judge, at, &insn);
	     at += insn.size) {
		if (insn__is_branch(&insn))
			return at;
	}
	return NOT_CODE;
}

u64 judge__address(const struct judge *judge, u32 binary, u64 location)
{
	u64 address;

	if (location__binary(location) != binary)
		return OUTSIDE;
	if (image__address_of(judge->image, location__offset(location), &address))
		return address;
	/* A kernel's mappings are too long, and BPF programs lie in what is left. */
	return judge->image->kind == KIND_USER ? NOT_CODE : OUTSIDE;
}
