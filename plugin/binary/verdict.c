// SPDX-License-Identifier: GPL-2.0-only
#include "binary/verdict.h"

bool branch_fits(struct code *code, u64 from, u64 to)
{
	struct place place;

	if (to != OUTSIDE && !code__locate(code, to, &place))
		return false;
	if (from == OUTSIDE)
		return true;
	if (!code__locate(code, from, &place) || !insn__is_branch(place.insn))
		return false;
	return !insn__is_direct(place.insn) || place.insn->target == to;
}

bool range_fits(struct code *code, u64 start, u64 end)
{
	struct place place;

	if (!code__locate(code, start, &place))
		return false;
	while (place__address(&place) < end) {
		if (!insn__falls_through(place.insn) || !code__step(code, &place))
			return false;
	}
	return place__address(&place) == end;
}
