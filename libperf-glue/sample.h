/* SPDX-License-Identifier: GPL-2.0-only */
/* A sample, parsed up to its branch stack. What follows that is passed on unread. */
#ifndef PERF_FDO_GLUE_SAMPLE_H
#define PERF_FDO_GLUE_SAMPLE_H

#include "libperf-glue/events.h"

#define NO_PID UINT32_MAX
#define MAX_BRANCHES (MAX_RECORD_SIZE / sizeof(struct branch))

struct sample {
	const struct event *event;
	u64 ip;
	u32 pid;
	u64 time;
	const struct branch *branches; /* newest first; points into the record */
	size_t nr_branches;
};

/* Returns false if the record is too short for what it claims to hold. */
bool sample__parse(struct sample *sample, const struct event *event, const struct record *record);

#endif
