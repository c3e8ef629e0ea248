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

static int write_folded(struct perf_fdo *fdo)
{
	struct folded *folded = &fdo->folded;
	struct outfile out;
	int err;

	if (!fdo->nr_selected)
		return diag__fail(&fdo->diag, EUNUSABLE,
				  "no folded stacks: the recording has no samples; "
				  "record for longer, or with a shorter period (-c)");
	if (!folded->nr_samples)
		return diag__fail(&fdo->diag, EUNUSABLE,
				  "no folded stacks: all samples are of the triggers; "
				  "name those with --event to fold them");
	err = outfile__open(&out, fdo->folded_path, 0666, &fdo->diag);
	if (err)
		return err;
	folded__write(folded, out.file);
	err = outfile__commit(&out);
	if (!err)
		log_line(&fdo->host, PERF_FDO_LOG_SUMMARY, "wrote %s: %s stack%s of %s sample%s",
			 fdo->folded_path, grouped(folded->stacks.nr).str,
			 plural(folded->stacks.nr), grouped(folded->nr_samples).str,
			 plural(folded->nr_samples));
	return err;
}

static void write_results(struct perf_fdo *fdo)
{
	if (fdo->selection.is_narrow && !fdo->nr_selected) {
		session__defer(fdo, selection_tally__explain(&fdo->tally, &fdo->diag));
		return;
	}
	if (fdo->folded_path)
		session__defer(fdo, write_folded(fdo));
	if (!session__wants_profiles(fdo))
		return;
	if (counts__tally(&fdo->counts, &fdo->binaries))
		write_profiles(fdo);
	else
		session__defer(fdo, session__explain_no_branches(fdo));
}

enum perf_fdo_status perf_fdo__finish(struct perf_fdo *fdo)
{
	int err = session__expect(fdo, STEP_READING, __func__);
	char selected[64] = "";

	if (err)
		return session__report(fdo, err);
	fdo->step = STEP_OVER;
	session__stop_prefetch(fdo);

	if (fdo->selection.is_narrow)
		append(selected, sizeof(selected), ", and selected %s",
		       grouped(fdo->nr_selected).str);
	log_line(&fdo->host, PERF_FDO_LOG_SUMMARY, "read %s sample%s%s with %s branches",
		 grouped(fdo->nr_samples).str, plural(fdo->nr_samples), selected,
		 grouped(fdo->nr_branches).str);
	write_results(fdo);
	log_findings(&fdo->host, &fdo->diag);
	return fdo->deferred;
}
