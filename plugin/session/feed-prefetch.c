// SPDX-License-Identifier: GPL-2.0-only
/* Feeds the prefetching thread while recordings are read. */
#include "session/session.h"

/* Less than this is read sooner than a thread is of any use. */
#define MIN_BRANCHES (256 * KiB)

static void start_prefetch(struct perf_fdo *fdo)
{
	bool possible = false, with_debuginfo = false;

	vec_for_each(request, &fdo->profiles) {
		possible |= !request->impossible;
		with_debuginfo |= !request->impossible && request->format->needs_debuginfo;
	}
	fdo->prefetched.image = fdo->binaries.list.at[0]->named;
	fdo->prefetched.nr_threads = fdo->nr_threads;
	if (possible && fdo->nr_threads > 1)
		fdo->prefetch = prefetch__start(&fdo->prefetched, with_debuginfo);
}

void session__prefetch(struct perf_fdo *fdo)
{
	if (!fdo->prefetched.image && fdo->binaries.nr_named && fdo->nr_branches >= MIN_BRANCHES)
		start_prefetch(fdo);
	if (!fdo->prefetch)
		return;

	while (fdo->nr_prefetched < fdo->counts.traces.nr) {
		u64 target = fdo->counts.traces.at[fdo->nr_prefetched++].to;

		if (location__binary(target) == FIRST_BINARY)
			prefetch__add(fdo->prefetch, location__offset(target));
	}
	prefetch__wake(fdo->prefetch);
}

void session__stop_prefetch(struct perf_fdo *fdo)
{
	prefetch__stop(fdo->prefetch);
	fdo->prefetch = NULL;
}
