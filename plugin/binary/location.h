/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An address that means the same in every process: the number of a binary and an offset in its
 * file, in one word. The top four bits are always clear.
 */
#ifndef PERF_FDO_BINARY_LOCATION_H
#define PERF_FDO_BINARY_LOCATION_H

#include "base/util.h"

#define LOCATION_OFFSET_BITS 40
#define LOCATION_BITS 60
#define MAX_OFFSET BIT(LOCATION_OFFSET_BITS)
#define MAX_BINARIES BIT(LOCATION_BITS - LOCATION_OFFSET_BITS)

enum {
	BINARY_NONE, /* address 0, or no address at all */
	BINARY_UNMAPPED,
	BINARY_KERNEL,
	FIRST_BINARY,
};

static inline u64 location__of(u32 binary, u64 offset)
{
	return (u64)binary << LOCATION_OFFSET_BITS | offset;
}

static inline u32 location__binary(u64 location)
{
	return location >> LOCATION_OFFSET_BITS;
}

static inline u64 location__offset(u64 location)
{
	return location & (MAX_OFFSET - 1);
}

#endif
