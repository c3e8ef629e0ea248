// SPDX-License-Identifier: GPL-2.0-only
#include "binary/location.h"
#include "binary/verdict.h"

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

bool judge__branch(const struct judge *judge, u64 *from, u64 to)
{
	struct insn insn, jump;

	if (to != OUTSIDE && !judge__fetch(judge, to, &insn))
		return false;
	if (*from == OUTSIDE)
		return true;
	if (!judge__fetch(judge, *from, &insn))
		return false;
	if (insn__is_branch(&insn))
		return !insn__is_direct(&insn) || insn.target == to;

	if (!insn.may_fuse || !judge__fetch(judge, *from + insn.size, &jump) ||
	    jump.kind != INSN_COND_JUMP || jump.target != to)
		return false;
	*from += insn.size;
	return true;
}

bool judge__range(const struct judge *judge, u64 start, u64 end, enum range_end how)
{
	struct insn insn;

	for (u64 at = start; at <= end && judge__fetch(judge, at, &insn); at += insn.size) {
		if (at == end && how == END_TRAP)
			return insn.kind == INSN_SYSCALL;
		if (at == end)
			return how == END_ANYWHERE || insn__is_branch(&insn);
		if (!insn__falls_through(&insn))
			break;
	}
	return false;
}

u64 judge__address(const struct judge *judge, u32 binary, u64 location)
{
	u64 address;

	if (location__binary(location) != binary)
		return OUTSIDE;
	return image__address_of(judge->image, location__offset(location), &address) ? address :
										       NOT_CODE;
}
