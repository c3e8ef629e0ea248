/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An index from addresses to source positions, over libdw.
 *
 * Opening it reads only the address ranges of the compilation units. A unit's functions and line
 * table are read when an address in it is first asked for, and a function's inlined calls when
 * it is. A unit that cannot be read costs a finding and only its own samples.
 */
#ifndef PERF_FDO_BINARY_DEBUGINFO_H
#define PERF_FDO_BINARY_DEBUGINFO_H

#include "binary/function.h"

struct debuginfo;

/* Fails with -EUNUSABLE if @image has no DWARF that libdw can read. */
int debuginfo__check(const struct image *image);

/* debuginfo__close() is due even after a failure. */
int debuginfo__open(struct debuginfo **debuginfo, const struct image *image);

/* Returns -ENOMEM if a lookup found nothing only for lack of memory. */
int debuginfo__error(const struct debuginfo *debuginfo);
void debuginfo__close(struct debuginfo *debuginfo);

/* The function that holds @address, or NULL. */
struct function *debuginfo__function_at(struct debuginfo *debuginfo, u64 address);

/* Whether the unit that holds @address has been read already. */
bool debuginfo__has_read(const struct debuginfo *debuginfo, u64 address);

#endif
