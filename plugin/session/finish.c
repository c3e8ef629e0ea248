// SPDX-License-Identifier: GPL-2.0-only
/* The end of a session: binary by binary, counts are checked and become profiles. */
#include "session/folder.h"

static void write_requested(struct perf_fdo *fdo, struct job *job)
{
	vec_for_each(request, &fdo->profiles) {
		if (!request->impossible)
			session__defer(fdo,
				       job__write(job, request->format, request->path,
						  PERF_FDO_LOG_SUMMARY));
	}
}

static void write_profiles(struct perf_fdo *fdo)
{
	struct folder folder = { .fdo = fdo };
	struct binary *chosen = NULL;

	if (fdo->profiles.nr)
		session__defer(fdo, session__choose_binary(fdo, &chosen));

	vec_for_each(binary, &fdo->binaries.list) {
		struct job job;

		if (!(*binary)->nr_branches)
			continue;
		job__init(&job, fdo, *binary);
		if (*binary == chosen)
			write_requested(fdo, &job);
		if (fdo->profile_dir)
			folder__add(&folder, &job);
		job__exit(&job);
	}
	if (fdo->profile_dir)
		folder__finish(&folder);
}

enum perf_fdo_status perf_fdo__finish(struct perf_fdo *fdo)
{
	int err = session__expect(fdo, STEP_READING, __func__);

	if (err)
		return session__report(fdo, err);
	fdo->step = STEP_OVER;
	session__stop_prefetch(fdo);

	log_line(&fdo->host, PERF_FDO_LOG_SUMMARY, "read %s sample%s with %s branches",
		 grouped(fdo->nr_samples).str, fdo->nr_samples == 1 ? "" : "s",
		 grouped(fdo->nr_branches).str);
	if (session__wants_profiles(fdo)) {
		err = counts__tally(&fdo->counts, &fdo->binaries) ?
			0 :
			session__explain_no_branches(fdo);
		session__defer(fdo, err);
		if (!err)
			write_profiles(fdo);
	}
	log_findings(&fdo->host, &fdo->diag);
	return fdo->deferred;
}
