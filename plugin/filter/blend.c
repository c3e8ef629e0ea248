// SPDX-License-Identifier: GPL-2.0-only
#include "filter/blend.h"
#include "libperf-glue/event-names.h"

void blend__add_new(struct blend *blend, const struct event *event, const struct header *header)
{
	struct diag *diag = header->input->diag;

	blend->is_seen[event->index] = true;
	blend->first = blend->first ?: event;
	if (events__count_alike(blend->first, event, header))
		return;
	diag__list(diag, FINDING_MIXED_EVENTS, "%s", event__name(blend->first, header).str);
	diag__list(diag, FINDING_MIXED_EVENTS, "%s", event__name(event, header).str);
}
