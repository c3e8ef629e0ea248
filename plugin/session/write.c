// SPDX-License-Identifier: GPL-2.0-only
/* The end of a session: binary by binary, counts are checked and become profiles. */
#include <limits.h>

#include "base/outfile.h"
#include "session/session.h"

/* Leaves room for what tells namesakes apart, and for the suffix. */
#define MAX_STEM (NAME_MAX - 64)

/* The work on one binary. Each step is taken when a profile first needs it. */
struct job {
	struct perf_fdo *fdo;
	const struct binary *binary;
	struct image *image;
	struct profile_source source;
	bool is_checked;
	int error; /* once set, no profile of this binary is possible */
	char why[sizeof(((struct diag *)NULL)->error)];
};

static int job__fail_for_good(struct job *job, int err)
{
	job->error = err;
	memcpy(job->why, job->fdo->diag.error, sizeof(job->why));
	return err;
}

static int job__prepare(struct job *job, const struct profile_format *format)
{
	struct perf_fdo *fdo = job->fdo;
	int err;

	if (job->error)
		return diag__fail(&fdo->diag, -job->error, "%s", job->why);

	err = job->image ? 0 : binary__open(job->binary, &job->image, &fdo->diag);
	if (err)
		return job__fail_for_good(job, err);
	err = profile_format__check(format, job->image);
	if (err || job->is_checked)
		return err;

	job->is_checked = true;
	err = checked__init(&job->source.checked, &fdo->counts, job->binary->id, job->image);
	return err ? job__fail_for_good(job, err) : 0;
}

static int job__write(struct job *job, const struct profile_format *format, const char *path,
		      enum perf_fdo_log_level level)
{
	struct perf_fdo *fdo = job->fdo;
	struct outfile out;
	long nr_functions;
	int err;

	err = job__prepare(job, format) ?: outfile__open(&out, path, 0666, &fdo->diag);
	if (err)
		return err;
	nr_functions = format->write(&job->source, out.file);
	err = nr_functions < 0 ? (int)nr_functions : outfile__commit(&out);
	outfile__discard(&out);
	if (err)
		return err;

	log_line(&fdo->host, level,
		 "wrote %s: %s function%s of %s, which has %.1f%% of the branches", path,
		 grouped(nr_functions).str, nr_functions == 1 ? "" : "s", binary__name(job->binary),
		 percent(job->binary->nr_branches, fdo->nr_branches));
	return 0;
}

/* The file's name, with nothing in it that a terminal or a command line would act on. */
static void plain_stem(const struct binary *binary, char *stem)
{
	const char *name = base_name(binary__name(binary));
	size_t nr = 0;

	while (name[nr] && nr < MAX_STEM) {
		size_t len = printable_len(name + nr);

		if (!len || (!nr && (*name == '-' || *name == '.'))) {
			stem[nr++] = '_';
			continue;
		}
		memcpy(stem + nr, name + nr, len);
		nr += len;
	}
	stem[nr] = '\0';
}

static bool has_namesake(const struct perf_fdo *fdo, const struct binary *binary, const char *stem)
{
	char other_stem[NAME_MAX + 1];

	vec_for_each(other, &fdo->binaries.list) {
		if (*other == binary || !(*other)->nr_branches || !(*other)->on_disk)
			continue;
		plain_stem(*other, other_stem);
		if (!strcmp(stem, other_stem))
			return true;
	}
	return false;
}

static void unique_stem(const struct perf_fdo *fdo, const struct binary *binary, char *stem,
			size_t size)
{
	plain_stem(binary, stem);
	if (!has_namesake(fdo, binary, stem))
		return;
	if (build_id__known(&binary->build_id))
		append(stem, size, "-%s", build_id__text(&binary->build_id).str);
	else
		append(stem, size, "-%u", binary->id);
}

/* Returns how many profiles were written. */
static size_t job__write_to_dir(struct job *job)
{
	struct perf_fdo *fdo = job->fdo;
	char stem[NAME_MAX + 1], *path;
	size_t nr_written = 0;

	unique_stem(fdo, job->binary, stem, sizeof(stem));
	vec_for_each(format, &fdo->dir_formats) {
		int err = -ENOMEM;

		if (asprintf(&path, "%s/%s%s", fdo->profile_dir, stem, (*format)->suffix) >= 0) {
			err = job__write(job, *format, path, PERF_FDO_LOG_DETAIL);
			free(path);
		}
		nr_written += !err;
		if (err != -EUNUSABLE) {
			session__defer(fdo, err);
			continue;
		}
		diag__note_at(&fdo->diag, FINDING_BINARY_SKIPPED, "%s", fdo->diag.error);
		log_line(&fdo->host, PERF_FDO_LOG_DETAIL, "skipped %s%s: %s", stem,
			 (*format)->suffix, fdo->diag.error);
	}
	return nr_written;
}

static size_t write_binary(struct perf_fdo *fdo, const struct binary *binary, bool is_chosen)
{
	struct job job = { .fdo = fdo, .binary = binary, .image = binary->named };
	size_t nr_in_dir = 0;

	vec_for_each(request, &fdo->profiles) {
		if (is_chosen && !request->impossible)
			session__defer(fdo, job__write(&job, request->format, request->path,
						       PERF_FDO_LOG_SUMMARY));
	}
	if (fdo->profile_dir)
		nr_in_dir = job__write_to_dir(&job);

	profile_source__exit(&job.source);
	if (!binary->named)
		image__close(job.image);
	return nr_in_dir;
}

static void report_dir(struct perf_fdo *fdo, size_t nr_written)
{
	if (nr_written)
		log_line(&fdo->host, PERF_FDO_LOG_SUMMARY, "wrote %s profile%s in %s",
			 grouped(nr_written).str, nr_written == 1 ? "" : "s", fdo->profile_dir);
	else if (fdo->diag.findings[FINDING_BINARY_SKIPPED].count)
		session__defer(fdo, diag__fail(&fdo->diag, EUNUSABLE, "no profile in %s: %s",
					       fdo->profile_dir,
					       fdo->diag.findings[FINDING_BINARY_SKIPPED].first));
	else if (!fdo->deferred)
		session__defer(
			fdo,
			diag__fail(
				&fdo->diag, EUNUSABLE,
				"no profile in %s: all branches are in the kernel or in code that no file backs; record a program with -j any,u",
				fdo->profile_dir));
}

static void write_profiles(struct perf_fdo *fdo)
{
	int err = session__expect_branches(fdo);
	struct binary *chosen = NULL;
	size_t nr_in_dir = 0;

	session__defer(fdo, err);
	if (err)
		return;

	counts__tally(&fdo->counts, &fdo->binaries);
	err = fdo->profiles.nr ? session__choose_binary(fdo, &chosen) : 0;
	session__defer(fdo, err);

	vec_for_each(binary, &fdo->binaries.list) {
		if ((*binary)->nr_branches)
			nr_in_dir += write_binary(fdo, *binary, !err && *binary == chosen);
	}
	if (fdo->profile_dir)
		report_dir(fdo, nr_in_dir);
}

enum perf_fdo_status perf_fdo__finish(struct perf_fdo *fdo)
{
	int err = session__expect(fdo, STEP_READING, __func__);

	if (err)
		return session__report(fdo, err);
	fdo->step = STEP_OVER;

	log_line(&fdo->host, PERF_FDO_LOG_SUMMARY, "read %s sample%s with %s branches",
		 grouped(fdo->nr_samples).str, fdo->nr_samples == 1 ? "" : "s",
		 grouped(fdo->nr_branches).str);
	if (session__wants_profiles(fdo))
		write_profiles(fdo);
	log_findings(&fdo->host, &fdo->diag);
	return fdo->deferred;
}
