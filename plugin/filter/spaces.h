/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The address spaces of one recording's processes, which turn run-time addresses into locations.
 * Memory follows the processes that are alive: the past is forgotten as it is settled.
 */
#ifndef PERF_FDO_FILTER_SPACES_H
#define PERF_FDO_FILTER_SPACES_H

#include "binary/binaries.h"
#include "filter/maps.h"
#include "libperf-glue/header.h"
#include "libperf-glue/sideband.h"

#define MAX_MAPPINGS (8 * MiB)

/* A stretch of addresses that all resolve alike. A zeroed one holds none. */
struct translation {
	u64 start, size;
	u64 location; /* of the start */
	u64 mask; /* zero if the offsets are of no interest */
};

struct spaces {
	const struct header *header;
	struct binaries *binaries;
	void *processes; /* a search tree by pid */
	void *files; /* a search tree by path and build ID */
	vec(struct process *) unsettled;
	size_t nr_maps;
	struct process *last_mapper; /* stands in for samples that name no process */

	struct process *focus;
	u64 focus_time;
	int error; /* set for good if a binary could not be added */
};

void spaces__init(struct spaces *spaces, const struct header *header, struct binaries *binaries);
void spaces__exit(struct spaces *spaces);

/* Changes must come in time order. */
int spaces__apply(struct spaces *spaces, const struct sideband *change);

/* Promises that no sample older than @time will follow. */
void spaces__settle(struct spaces *spaces, u64 time);

/* Selects the address space for spaces__translate(). */
void spaces__focus(struct spaces *spaces, u32 pid, u64 time);

/* The result always holds @address. */
struct translation spaces__translate(struct spaces *spaces, u64 address);

/* Most addresses lie in the same mapping as the one before, which @last remembers. */
static inline u64 spaces__resolve(struct spaces *spaces, struct translation *last, u64 address)
{
	if (unlikely(address - last->start >= last->size))
		*last = spaces__translate(spaces, address);
	return last->location + ((address - last->start) & last->mask);
}

#endif
