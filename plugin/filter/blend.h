/* SPDX-License-Identifier: GPL-2.0-only */
/* Notices when the samples that go into one result are of events that count different things. */
#ifndef PERF_FDO_FILTER_BLEND_H
#define PERF_FDO_FILTER_BLEND_H

#include "libperf-glue/header.h"

struct blend {
	const struct event *first;
	bool is_seen[MAX_EVENTS];
};

void note_if_mixed(const struct event *a, const struct event *b, const struct header *header);
void blend__add_new(struct blend *blend, const struct event *event, const struct header *header);

static inline void blend__add(struct blend *blend, const struct event *event,
			      const struct header *header)
{
	if (unlikely(!blend->is_seen[event->index]))
		blend__add_new(blend, event, header);
}

#endif
