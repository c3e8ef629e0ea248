/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A thread that decodes a binary's hot code, and reads its DWARF, while the recording is still
 * being read. Most hot functions show up early, so that work is done when the reading ends.
 *
 * It only saves time: whatever goes wrong here is forgotten, and met again in its turn.
 */
#ifndef PERF_FDO_BINARY_PREFETCH_H
#define PERF_FDO_BINARY_PREFETCH_H

#include "binary/analysis.h"

struct prefetch;

/* Has @analysis to itself until it is stopped. NULL if no thread can start. */
struct prefetch *prefetch__start(struct analysis *analysis, bool with_debuginfo);

/* Queues a file offset, for the thread to take after the next prefetch__wake(). */
void prefetch__add(struct prefetch *prefetch, u64 offset);
void prefetch__wake(struct prefetch *prefetch);

/* Drops what is still queued. Takes NULL. */
void prefetch__stop(struct prefetch *prefetch);

#endif
