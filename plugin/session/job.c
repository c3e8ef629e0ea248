// SPDX-License-Identifier: GPL-2.0-only
#include "base/outfile.h"
#include "session/job.h"

void job__init(struct job *job, struct perf_fdo *fdo, struct binary *binary)
{
	*job = (struct job){ .fdo = fdo, .binary = binary, .image = binary->named };
	job->source.options = &fdo->profile_options;
	job->source.counts = &fdo->counts;
	job->source.binary = binary->id;
	job->source.analysis = &job->analysis;
	if (binary->named && binary->named == fdo->prefetched.image) {
		job->analysis = fdo->prefetched;
		fdo->prefetched = (struct analysis){};
	}
	job->analysis.nr_threads = fdo->nr_threads;
}

void job__exit(struct job *job)
{
	profile_source__exit(&job->source);
	analysis__reset(&job->analysis);
	if (!job->binary->named)
		image__close(job->image);
}

static int job__fail_for_good(struct job *job, int err)
{
	job->error = err;
	memcpy(job->why, job->fdo->diag.error, sizeof(job->why));
	return err;
}

int job__open(struct job *job)
{
	struct diag *diag = &job->fdo->diag;
	int err;

	if (job->error)
		return diag__fail(diag, -job->error, "%s", job->why);
	err = job->image ? 0 : binary__open(job->binary, &job->image, diag);
	job->analysis.image = job->image;
	return err ? job__fail_for_good(job, err) : 0;
}

static int job__check_source(struct job *job, const struct profile_format *format)
{
	struct diag *diag = &job->fdo->diag;

	if (job->binary->kind != KIND_USER && diag->findings[FINDING_NO_FREEZE].count)
		return diag__fail(
			diag, EUNUSABLE,
			"no profile of the kernel: its stacks hold the sampling interrupt's own branches; "
			"record on a machine with amd_lbr_pmc_freeze in /proc/cpuinfo");
	if (job->binary->lacks_contexts && job->fdo->profile_options.context &&
	    (format == &llvm_format || format == &llvm_text_format))
		return diag__fail(
			diag, EUNUSABLE,
			"some branches of %s were counted without their contexts; write all "
			"counts with --context, where that binary is, or leave it out now",
			binary__name(job->binary));
	if (format->needs_branches && job->fdo->counts.is_plain)
		return diag__fail(diag, EUNUSABLE,
				  "%s cannot be made from plain samples; record with -b",
				  format->name);
	return 0;
}

static int job__check(struct job *job, const struct profile_format *format)
{
	struct perf_fdo *fdo = job->fdo;
	int err = job__open(job);

	if (err)
		return err;
	err = profile_format__check(format, job->image) ?: job__check_source(job, format);
	if (err || job->is_checked)
		return err;

	job->is_checked = true;
	err = analysis__need_code(&job->analysis);
	if (!err) {
		job__decode_ahead(job);
		err = checked__init(&job->source.checked, &fdo->counts, job->binary->id,
				    job->analysis.code, fdo->nr_threads);
	}
	job->binary->is_checked = true;
	return err ? job__fail_for_good(job, err) : 0;
}

static int job__prepare(struct job *job, const struct profile_format *format)
{
	int err = job__check(job, format);

	if (err)
		return err;
	job__work_ahead(job, format);
	return job__add_modules(job, format);
}

long job__try(struct job *job, const struct profile_format *format)
{
	long result = job__prepare(job, format);
	FILE *nowhere;

	if (result)
		return result;
	nowhere = fopencookie(NULL, "w", (cookie_io_functions_t){});
	if (!nowhere)
		return -ENOMEM;
	result = format->write(&job->source, nowhere);
	fclose(nowhere);
	return result;
}

static long job__fill(struct job *job, const struct profile_request *request, struct outfile *out)
{
	struct perf_fdo *fdo = job->fdo;
	long result = job__prepare(job, request->format) ?: session__check_strict(fdo);

	if (!result)
		result = outfile__open(out, request->path, 0666, &fdo->diag);
	if (result)
		return result;
	result = request->format->write(&job->source, out->file);
	if (result < 0)
		return result;
	/* A binary that was cut meanwhile may have read as zeros. */
	return image__check_code(job->image) ?: session__check_strict(fdo) ?: result;
}

long job__write(struct job *job, const struct profile_request *requests, size_t nr,
		enum perf_fdo_log_level level)
{
	struct perf_fdo *fdo = job->fdo;
	struct outfile out[2] = {};
	long result = 0;

	for (size_t i = 0; i < nr && result >= 0; i++)
		result = job__fill(job, &requests[i], &out[i]);
	if (result >= 0)
		result = (nr == 1 ? outfile__commit(out) : outfile__commit_pair(out, out + 1)) ?:
			result;

	for (size_t i = 0; i < nr; i++) {
		outfile__discard(&out[i]);
		if (result >= 0)
			log_line(&fdo->host, level,
				 "wrote %s: %s function%s of %s, which has %.1f%% of the %s",
				 requests[i].path, grouped(result).str, plural(result),
				 binary__name(job->binary),
				 percent(job->binary->nr_branches, fdo->nr_counted),
				 fdo->counts.is_plain ? "samples" : "branches");
	}
	return result;
}
