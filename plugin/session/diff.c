// SPDX-License-Identifier: GPL-2.0-only
/* A session that reads no recording, but compares two profiles. */
#include <unistd.h>

#include "base/outfile.h"
#include "compare/overlap.h"
#include "compare/reader.h"
#include "session/session.h"

static int check_request(struct perf_fdo *fdo, const char *const *paths, double min_overlap)
{
	if (!(min_overlap >= 0 && min_overlap <= 1))
		return diag__fail(&fdo->diag, EINVAL, "the least overlap must be from 0 to 1");
	if (!paths[0] || !*paths[0] || !paths[1] || !*paths[1])
		return diag__fail(&fdo->diag, EINVAL, "a file name is empty");
	if (!strcmp(paths[0], "-") && !strcmp(paths[1], "-"))
		return diag__fail(&fdo->diag, EINVAL, "standard input can be read only once");
	return 0;
}

/* Standard input may be a file, which no report must replace either. */
static int expect_profile(struct perf_fdo *fdo, const char *path)
{
	char *copy;

	if (!strcmp(path, "-") && access(path = "/dev/stdin", R_OK))
		return 0;
	copy = strdup(path);
	if (copy && !vec__push(&fdo->input_paths, copy))
		return 0;
	free(copy);
	return -ENOMEM;
}

static int write_report(struct perf_fdo *fdo, const struct report_request *report,
			const struct overlap *overlap, double min_overlap)
{
	struct outfile out;
	int err = outfile__open(&out, report->path, 0666, &fdo->diag);

	if (err)
		return err;
	if (report->is_json)
		err = overlap__write_json(overlap, min_overlap, out.file);
	else
		overlap__write_text(overlap, out.file);
	err = err ?: outfile__commit(&out);
	outfile__discard(&out);
	return err;
}

static void warn_if_unlike(struct perf_fdo *fdo, const struct weights *sides, bool in_a, bool in_b,
			   const char *trait)
{
	if (in_a != in_b)
		log_line(&fdo->host, PERF_FDO_LOG_WARNING,
			 "only %s has %s, so fewer sites match; go by whole functions",
			 sides[in_b].path, trait);
}

static int compare(struct perf_fdo *fdo, const struct weights *sides, double min_overlap)
{
	struct overlap overlap;
	int err = overlap__measure(&overlap, &sides[0], &sides[1], &fdo->diag);

	if (err)
		return err;
	warn_if_unlike(fdo, sides, sides[0].has_probes, sides[1].has_probes, "pseudo probes");
	warn_if_unlike(fdo, sides, sides[0].has_contexts, sides[1].has_contexts,
		       "calling contexts");
	warn_if_unlike(fdo, sides, sides[0].is_translated, sides[1].is_translated,
		       "offsets translated by BOLT");

	vec_for_each(report, &fdo->reports)
		session__defer(fdo, write_report(fdo, report, &overlap, min_overlap));
	if (overlap__reaches(&overlap, min_overlap))
		return 0;
	return diag__fail(&fdo->diag, EUNUSABLE,
			  "%s and %s overlap by %.6g%%, which is below the required %.6g%%",
			  sides[0].path, sides[1].path, 100 * overlap.of_sites, 100 * min_overlap);
}

enum perf_fdo_status perf_fdo__diff(struct perf_fdo *fdo, const char *path_a, const char *path_b,
				    double min_overlap)
{
	const char *const paths[NR_SIDES] = { path_a, path_b };
	struct weights sides[NR_SIDES] = {};
	int err = session__expect(fdo, STEP_SETUP, __func__);

	if (err)
		return session__report(fdo, err);
	fdo->step = STEP_OVER;

	err = check_request(fdo, paths, min_overlap);
	for (int side = 0; side < NR_SIDES; side++)
		err = err ?: expect_profile(fdo, paths[side]);
	err = err ?: session__check_files(fdo);
	for (int side = 0; side < NR_SIDES; side++)
		err = err ?: weights__load(&sides[side], paths[side], NAMES_COMPARABLE, &fdo->diag);
	session__defer(fdo, err ?: compare(fdo, sides, min_overlap));

	for (int side = 0; side < NR_SIDES; side++)
		weights__exit(&sides[side]);
	return fdo->deferred;
}
