/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Reads the records of a recording so that every sample meets the mappings of its own time.
 *
 * perf stores one CPU's ring after another, so a sample may precede the mmap, fork or exec that
 * it depends on. Sorting samples would be costly, and the output must keep the stored order
 * anyway. So only the side band is sorted. A scout runs ahead and collects it; records are
 * delivered once the scout has passed the end of the following round, when nothing older can
 * come any more. Before each sample, the changes up to its time are delivered.
 *
 * Without rounds the scout runs to the end of a file, but only MAX_PIPE_WINDOW ahead in a pipe.
 * In a stream without timestamps, a record's offset stands in for its time.
 */
#ifndef PERF_FDO_GLUE_ORDER_H
#define PERF_FDO_GLUE_ORDER_H

#include "libperf-glue/header.h"
#include "libperf-glue/sample.h"
#include "libperf-glue/sideband.h"

#define MAX_PENDING_SIDEBAND (16 * MiB)

struct order_ops {
	/* Changes to address spaces, in time order. */
	int (*change)(void *ctx, const struct sideband *change);
	/* Every record, in stored order. @sample is set for the samples of known events. */
	int (*record)(void *ctx, const struct record *record, const struct sample *sample);
	/* No sample older than @time will follow. */
	void (*settle)(void *ctx, u64 time);
	/* The bytes of the records so far, which end at @offset, are about to be reused. */
	void (*flush)(void *ctx, u64 offset);
};

/* Damage ends the reading, but only after the records before it have been delivered. */
int order__run(struct header *header, const struct order_ops *ops, void *ctx);

#endif
