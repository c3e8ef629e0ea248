// SPDX-License-Identifier: GPL-2.0-only
#include "counts/renumber.h"

u32 *renumbering__new(size_t nr_binaries)
{
	u32 *ids = calloc(FIRST_BINARY + nr_binaries, sizeof(*ids));

	for (u32 id = 0; ids && id < FIRST_BINARY; id++)
		ids[id] = id;
	return ids;
}

int counts__add_traces(struct counts *counts, const struct counts *more, const u32 *ids)
{
	vec_for_each(trace, &more->traces) {
		struct trace renumbered = trace__renumber(*trace, ids);
		int err = counts__add_trace(counts, &renumbered);

		if (err)
			return err;
	}
	return 0;
}

int counts__add_contexts(struct counts *counts, const struct counts *more, const u32 *ids)
{
	const struct context **twins =
		calloc(more->contexts.list.nr + 1, sizeof(const struct context *));
	int err = twins ? 0 : -ENOMEM;

	for (size_t i = 0; !err && i < more->contexts.list.nr; i++) {
		const struct context *context = more->contexts.list.at[i];

		if (!ids[location__binary(context->call)])
			continue;
		twins[i] = context->caller ? twins[context->caller->index] : NULL;
		err = contexts__enter(&counts->contexts, &twins[i],
				      location__renumber(context->call, ids), counts->diag);
	}
	for (size_t i = 0; !err && i < more->contexts.runs.nr; i++) {
		struct context_run run = *more->contexts.runs.at[i];

		if (!ids[context_run__binary(&run)])
			continue;
		run.context = run.context ? twins[run.context->index] : NULL;
		run.start = location__renumber(run.start, ids);
		run.end = location__renumber(run.end, ids);
		run.target = location__renumber(run.target, ids);
		err = contexts__add(&counts->contexts, &run, counts->diag);
	}
	free(twins);
	return err;
}
