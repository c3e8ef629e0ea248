/* SPDX-License-Identifier: GPL-2.0-only */
/* The records that change an address space, in one neutral form. */
#ifndef PERF_FDO_GLUE_SIDEBAND_H
#define PERF_FDO_GLUE_SIDEBAND_H

#include "base/build-id.h"
#include "libperf-glue/events.h"

enum sideband_kind {
	SIDEBAND_MAP,
	SIDEBAND_EXEC,
	SIDEBAND_NEW_PROCESS,
	SIDEBAND_NEW_THREAD,
	SIDEBAND_LEADER_EXIT,
	SIDEBAND_THREAD_EXIT,
};

struct sideband {
	u64 time;
	u64 offset; /* in the input; settles ties */
	enum sideband_kind kind;
	u32 pid;
	u32 parent; /* whose mappings a new process inherits, or NO_PID */
	struct build_id build_id;
	u64 start, len, pgoff;
	const char *path; /* NULL unless the mapping holds code from a file */
};

/*
 * Returns 1 if @record changes the address space of a process on the host, 0 if it does not, and
 * -EBADMSG if it is cut short. @change->path points into the record.
 */
int sideband__parse(struct sideband *change, struct events *events, const struct record *record);

#endif
