// SPDX-License-Identifier: GPL-2.0-only
/* Profiles along the way: a finish, after which the session forgets all that it concluded. */
#include "session/feed.h"

static void target__rewind(struct report_target *target, const struct report_target *before)
{
	struct report_target now = *target;

	while (now.formats.nr > before->formats.nr)
		free(now.formats.at[--now.formats.nr].why_not);
	*target = *before;
	target->formats = now.formats;
}

/* Whatever perf_fdo__finish() changes belongs here. */
static void session__rewind(struct perf_fdo *fdo, const struct perf_fdo *before)
{
	fdo->step = before->step;
	fdo->feed = before->feed;
	fdo->deferred = before->deferred;
	fdo->diag = before->diag;
	memcpy(fdo->unusable, before->unusable, sizeof(fdo->unusable));
	memcpy(fdo->counts.nr_fileless, before->counts.nr_fileless,
	       sizeof(fdo->counts.nr_fileless));
	vec_for_each(binary, &fdo->binaries.list) {
		(*binary)->nr_branches = 0;
		(*binary)->is_checked = false;
	}

	survey__exit(&fdo->survey);
	fdo->survey = before->survey;
	target__rewind(&fdo->target, &before->target);
	fit__exit(&fdo->fit);
	fdo->fit = before->fit;
	fdo->has_fit = fdo->has_other_build = false;
}

static enum perf_fdo_status session__finish_for_now(struct perf_fdo *fdo)
{
	int err = survey__unshare(&fdo->survey);

	if (!err && fdo->feed && session__counts(fdo) && fdo->feed->pass->order)
		err = surveyor__finish(&fdo->feed->pass->surveyor);
	fdo->feed = NULL;
	return err ? session__report(fdo, err) : perf_fdo__finish(fdo);
}

enum perf_fdo_status perf_fdo__snapshot(struct perf_fdo *fdo)
{
	enum perf_fdo_status status =
		session__report(fdo, session__expect(fdo, STEP_READING, __func__));
	struct perf_fdo *before;

	if (!status && fdo->feed)
		status = feed__collect(fdo->feed);
	if (status)
		return status;

	before = malloc(sizeof(*before));
	if (!before)
		return session__report(fdo, -ENOMEM);
	*before = *fdo;
	status = session__finish_for_now(fdo);
	session__rewind(fdo, before);
	free(before);
	return status;
}
