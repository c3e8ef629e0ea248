/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The address spaces of one recording's processes, which turn run-time addresses into locations.
 * Memory follows the processes that are alive: the past is forgotten as it is settled.
 *
 * EXIT records get lost, and rounds can be long, so MAX_SPACES_BYTES bounds the processes as well.
 * Past it the dead are forgotten early, and then those that have been idle longest. That spares
 * the processes that perf found running, which are a fixed number.
 */
#ifndef PERF_FDO_FILTER_SPACES_H
#define PERF_FDO_FILTER_SPACES_H

#include "binary/binaries.h"
#include "filter/kernel-maps.h"
#include "libperf-glue/header.h"
#include "libperf-glue/sideband.h"

#define MAX_MAPPINGS (8 * MiB)
#define MAX_SPACES_BYTES (64 * MiB)
#define MAX_OLD_PROCESSES (128 * KiB)

/* A process that seems dead may have threads whose FORK was lost, so the latest few are kept. */
#define NR_DEAD_KEPT 256

#define NR_TRANSLATIONS 256
#define TRANSLATION_SHIFT 16

/* A stretch of addresses that all resolve alike. A zeroed one holds none. */
struct translation {
	u64 start, size;
	u64 bias; /* added to the masked address */
	u64 mask; /* zero if the offsets are of no interest */
	u64 layout; /* the state of an address space that it holds for */
};

struct spaces {
	const struct header *header;
	struct binaries *binaries;
	void *processes; /* a search tree by pid */
	void *files; /* a search tree by path, build ID and inode */
	size_t nr_processes, nr_files;
	size_t size; /* in bytes, of the processes that may be forgotten */
	size_t new_files_size; /* of those that were added since the last sweep */
	vec(struct process *) unsettled;
	size_t nr_maps;
	struct kernel_maps kernel;
	struct process *last_mapper; /* stands in for samples that name no process */

	struct process *focus;
	u64 focus_time;
	u64 nr_layouts;
	struct translation cache[NR_TRANSLATIONS];
	int error; /* set for good if a binary could not be added */
};

void spaces__init(struct spaces *spaces, const struct header *header, struct binaries *binaries);
void spaces__exit(struct spaces *spaces);

/* Changes must come in time order. */
int spaces__apply(struct spaces *spaces, const struct sideband *change);

/* Promises that no sample older than @time will follow. */
void spaces__settle(struct spaces *spaces, u64 time);

/* Selects an address space for spaces__lookup(), and returns the number of its layout. */
u64 spaces__focus(struct spaces *spaces, u32 pid, u64 time);

/* The binary that holds @address in that space, and the offset in its file; or NULL. */
const struct binary *spaces__locate(struct spaces *spaces, u64 address, u64 *offset);

/* The result always holds @address. */
struct translation spaces__translate(struct spaces *spaces, u64 address);

static inline bool translation__holds(const struct translation *translation, u64 address)
{
	return address - translation->start < translation->size;
}

static inline u64 translation__apply(const struct translation *translation, u64 address)
{
	return (address & translation->mask) + translation->bias;
}

static inline u64 spaces__resolve(struct spaces *spaces, u64 address)
{
	struct translation translation = spaces__translate(spaces, address);

	return translation__apply(&translation, address);
}

/*
 * The translation of @address, valid until the next call. The cache works like a TLB. Trying the
 * last mapping first would take less, but calls into libraries make that a mispredicted branch.
 */
static inline const struct translation *spaces__lookup(struct spaces *spaces, u64 layout,
						       u64 address)
{
	struct translation *cached =
		&spaces->cache[(address >> TRANSLATION_SHIFT) % NR_TRANSLATIONS];

	if (unlikely(!translation__holds(cached, address) || cached->layout != layout)) {
		*cached = spaces__translate(spaces, address);
		cached->layout = layout;
	}
	return cached;
}

#endif
