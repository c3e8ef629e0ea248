/* SPDX-License-Identifier: GPL-2.0-only */
/* The events of a recording, and how a record names its own. */
#ifndef PERF_FDO_GLUE_EVENTS_H
#define PERF_FDO_GLUE_EVENTS_H

#include "base/vec.h"
#include "libperf-glue/record.h"

#define MAX_EVENTS 16384
#define MAX_EVENT_IDS (2 * MiB)

/* What an event's branch stacks hold. */
enum stack_kind {
	STACK_HISTORY, /* every taken branch */
	STACK_FILTERED, /* only some kinds */
	STACK_OPEN_CALLS,
};

struct event {
	struct perf_event_attr attr; /* cut or zero-extended to the size we know */
	void *raw_attr; /* as recorded */
	size_t raw_size;
	vec(u64) ids;
	enum stack_kind stack_kind;
};

struct event_id {
	u64 id;
	const struct event *event;
};

struct events {
	vec(struct event *) list;
	vec(struct event_id) by_id;
	bool ids_sorted;
	bool some_timed, untimed_sideband;
};

/* Returns -E2BIG past the limits above. */
int events__add(struct events *events, struct cursor attr, struct cursor ids);
void events__exit(struct events *events);

/* Whether the side band has timestamps. */
static inline bool events__are_timed(const struct events *events)
{
	return events->some_timed && !events->untimed_sideband;
}

/* NULL if the sample names no known event. */
const struct event *events__of_sample(struct events *events, const struct record *record);

/* The timestamp in what follows the fields of a record other than a sample, or 0. */
u64 events__trailer_time(struct events *events, struct cursor trailer);

#endif
