// SPDX-License-Identifier: GPL-2.0-only
/* How the command wants malloc() to behave. The library leaves that to its host. */
#include <malloc.h>

#include "cli/cli.h"

#define LARGEST_ON_HEAP (16 << 20)
#define HEAP_STEP (1 << 20)

void tune_heap(void)
{
	/* A second arena would take 64 MiB of address space, which ulimit -v counts. */
	mallopt(M_ARENA_MAX, 1);

	/* What one step frees, the next can use without page faults. */
	mallopt(M_MMAP_THRESHOLD, LARGEST_ON_HEAP);
	mallopt(M_TRIM_THRESHOLD, 2 * LARGEST_ON_HEAP);
	mallopt(M_TOP_PAD, HEAP_STEP);
}
