/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * perf shows a dlfilter no mappings, but tells it where an address lies. This asks about each page
 * that a sample touches, and feeds the session a map whenever the answer is news to it.
 */
#ifndef PERF_FDO_DLFILTER_MAPPER_H
#define PERF_FDO_DLFILTER_MAPPER_H

#include <stdbool.h>

#pragma GCC visibility push(default)
#include <perf/perf_dlfilter.h>

extern struct perf_dlfilter_fns perf_dlfilter_fns;
#pragma GCC visibility pop

#include "perf-fdo.h"

#define PAGE_SLOT_BITS 16
#define MAX_KERNEL_MAPS 4096

struct known_page {
	uint64_t start; /* plus one, so that an empty slot holds none */
	uint64_t offset;
	uint64_t file; /* a hash of its name and build ID; 0 for none */
	uint64_t checked_for; /* the number of a sample */
	uint32_t pid;
};

struct mapper {
	struct perf_fdo *fdo;
	bool maps_kernel;

	void *perf;
	uint32_t pid;
	uint64_t nr_samples;
	size_t nr_pages, nr_kernel_maps;
	struct known_page pages[1 << PAGE_SLOT_BITS];
	struct {
		uint64_t start, size;
	} kernel_maps[MAX_KERNEL_MAPS];
	bool has_met_kernel;
};

/* Both return a status. The first comes before the addresses of each sample. */
int mapper__focus(struct mapper *mapper, void *perf, uint32_t pid);
int mapper__map(struct mapper *mapper, uint64_t address);

bool mapper__is_code(const struct mapper *mapper, uint64_t address);

/* Says that perf lacks its -k, and returns a status. */
int refuse_kernel(void);

static inline bool is_in_kernel(uint64_t address)
{
	return address >> 63;
}

#endif
