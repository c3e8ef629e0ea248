// SPDX-License-Identifier: GPL-2.0-only
#include "filter/blend.h"
#include "libperf-glue/event-names.h"

void note_if_mixed(const struct event *a, const struct event *b, const struct header *header)
{
	if (events__count_alike(a, b, header))
		return;
	diag__list(header->input->diag, FINDING_MIXED_EVENTS, "%s", event__name(a, header).str);
	diag__list(header->input->diag, FINDING_MIXED_EVENTS, "%s", event__name(b, header).str);
}

void blend__add_new(struct blend *blend, const struct event *event, const struct header *header)
{
	blend->is_seen[event->index] = true;
	blend->first = blend->first ?: event;
	note_if_mixed(blend->first, event, header);
}
