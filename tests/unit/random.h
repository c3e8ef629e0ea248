/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_FDO_TESTS_RANDOM_H
#define PERF_FDO_TESTS_RANDOM_H

#include "base/util.h"

/* The same numbers on every run and every libc. */
static inline u64 random_below(u64 limit)
{
	static u64 state = 1;

	state = state * 6364136223846793005 + 1442695040888963407;
	return (state >> 33) % limit;
}

#endif
