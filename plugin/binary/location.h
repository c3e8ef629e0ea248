/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An address that means the same in every process: the number of a binary and an offset, in one
 * word. The offset is in the file, or for a kernel from _text or _stext, or from a module's text.
 * The top four bits are always clear.
 */
#ifndef PERF_FDO_BINARY_LOCATION_H
#define PERF_FDO_BINARY_LOCATION_H

#include "base/util.h"

#define LOCATION_OFFSET_BITS 40
#define LOCATION_BITS 60
#define MAX_OFFSET BIT(LOCATION_OFFSET_BITS)
#define MAX_BINARIES BIT(LOCATION_BITS - LOCATION_OFFSET_BITS)

/* In a kernel's offset, if that is its anchor. */
#define FROM_STEXT BIT(LOCATION_OFFSET_BITS - 1)

enum binary_kind {
	KIND_USER,
	KIND_KERNEL,
	KIND_MODULE,
};

enum {
	BINARY_NONE, /* address 0, or no address at all */
	BINARY_UNMAPPED,
	BINARY_KERNEL, /* in none of its mappings, as BPF programs are */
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
