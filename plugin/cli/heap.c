// SPDX-License-Identifier: GPL-2.0-only
/* How the command wants malloc() to behave. The library leaves that to its host. */
#include <malloc.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "cli/cli.h"

#define HUGE_HEAP_SIZE (128 << 20)
#define LARGEST_ON_HEAP (16 << 20)
#define USUAL_PAD (128 << 10)

static bool is_limited(int resource)
{
	struct rlimit limit;

	return getrlimit(resource, &limit) || limit.rlim_cur != RLIM_INFINITY;
}

/*
 * Page faults would take a sixth of the time for a profile. So the heap is grown at once, and gets
 * huge pages as it is used. Until then that costs only address space.
 */
static void ask_for_huge_pages(void)
{
	char *start = sbrk(0), *end;
	void *volatile block;

	mallopt(M_MMAP_THRESHOLD, LARGEST_ON_HEAP);
	mallopt(M_TRIM_THRESHOLD, 2 * HUGE_HEAP_SIZE);
	mallopt(M_TOP_PAD, HUGE_HEAP_SIZE);
	block = malloc(LARGEST_ON_HEAP / 16);
	mallopt(M_TOP_PAD, USUAL_PAD);
	end = sbrk(0);
	if (end > start)
		madvise(start, end - start, MADV_HUGEPAGE);
	free(block);
}

void tune_heap(void)
{
	/* A second arena would take 64 MiB of address space, which ulimit -v counts. */
	mallopt(M_ARENA_MAX, 1);
	if (!is_limited(RLIMIT_AS) && !is_limited(RLIMIT_DATA))
		ask_for_huge_pages();
}
