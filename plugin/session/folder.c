// SPDX-License-Identifier: GPL-2.0-only
#include <limits.h>

#include "base/tree.h"
#include "binary/kernel/module.h"
#include "session/folder.h"

/* Leaves room for what tells namesakes apart, and for the suffix. */
#define MAX_PLAIN_STEM (NAME_MAX - 80)

struct stem {
	char str[NAME_MAX + 1];
};

/* The file's name, with nothing in it that a terminal or a command line would act on. */
static struct stem plain_stem(const struct binary *binary)
{
	const char *name = binary->kind == KIND_KERNEL && !binary->named ?
		"vmlinux" :
		base_name(binary__name(binary));
	size_t size = module_name_len(name) ? module_name_len(name) + strlen(".ko") : strlen(name);
	struct stem stem = {};

	for (size_t nr = 0, len; nr < min(size, MAX_PLAIN_STEM); nr += len ?: 1) {
		len = !nr && (*name == '-' || *name == '.') ? 0 : printable_len(name + nr);
		stem.str[nr] = '_';
		memcpy(stem.str + nr, name + nr, len);
	}
	return stem;
}

static bool has_namesake(const struct perf_fdo *fdo, const struct binary *binary)
{
	vec_for_each(other, &fdo->binaries.list) {
		if (*other != binary && (*other)->nr_branches && (*other)->on_disk &&
		    !strcmp(base_name(binary__name(*other)), base_name(binary__name(binary))))
			return true;
	}
	return false;
}

static int cmp_strings(const void *a, const void *b)
{
	return strcmp(a, b);
}

/* Namesakes are told apart by build ID, and whatever still collides by a number. */
static int folder__claim_stem(struct folder *folder, const struct binary *binary, struct stem *stem)
{
	struct stem base = plain_stem(binary);

	if (build_id__known(&binary->build_id) && has_namesake(folder->fdo, binary))
		append(base.str, sizeof(base.str), "-%s", build_id__text(&binary->build_id).str);

	*stem = base;
	for (int i = 2; tfind(stem->str, &folder->stems, cmp_strings); i++) {
		*stem = base;
		append(stem->str, sizeof(stem->str), "-%d", i);
	}
	return tree__add_copy(&folder->stems, stem->str, strlen(stem->str) + 1, cmp_strings) ?
		0 :
		-ENOMEM;
}

static int folder__write(struct folder *folder, struct job *job,
			 const struct profile_format **formats, size_t nr, const char *stem)
{
	struct profile_request requests[2] = {};
	struct perf_fdo *fdo = folder->fdo;
	long result = 0;
	char *path;
	int err;

	for (size_t i = 0; i < nr && !result; i++) {
		if (asprintf(&path, "%s/%s%s", fdo->profile_dir, stem, formats[i]->suffix) < 0)
			path = NULL;
		requests[i] = (struct profile_request){ formats[i], path };
		result = path ? session__spare_valuables(fdo, path) : -ENOMEM;
	}
	result = result ?: job__write(job, requests, nr, PERF_FDO_LOG_DETAIL);
	err = (int)min(result, 0);
	folder->nr_written += err ? 0 : nr;
	if (err == -EUNUSABLE) {
		diag__note_at(&fdo->diag, FINDING_BINARY_SKIPPED, "%s", fdo->diag.error);
		log_line(&fdo->host,
			 job->binary->named ? PERF_FDO_LOG_WARNING : PERF_FDO_LOG_DETAIL,
			 "skipped %s: %s", requests[0].path, fdo->diag.error);
		err = 0;
	}
	free(requests[0].path);
	free(requests[1].path);
	return err;
}

void folder__add(struct folder *folder, struct job *job)
{
	struct perf_fdo *fdo = folder->fdo;
	struct stem stem = {};
	int err = folder__claim_stem(folder, job->binary, &stem);

	session__defer(fdo, err);
	vec_for_each(format, &fdo->dir_formats) {
		bool is_pair = format != vec__last(&fdo->dir_formats) &&
			profile_format__pairs_with(format[0], format[1]);

		if (!err)
			session__defer(fdo,
				       folder__write(folder, job, format, 1 + is_pair, stem.str));
		format += is_pair;
	}
}

void folder__finish(struct folder *folder)
{
	struct perf_fdo *fdo = folder->fdo;
	const char *why = fdo->diag.findings[FINDING_BINARY_SKIPPED].first;

	tdestroy(folder->stems, free);
	vec_for_each(binary, &fdo->binaries.list) {
		if ((*binary)->named && !(*binary)->nr_branches && !fdo->profiles.nr)
			log_line(&fdo->host, PERF_FDO_LOG_WARNING,
				 "%s has no samples, or is another build than the recorded one",
				 binary__name(*binary));
	}

	if (!*why)
		why = "all branches are in the kernel or in code that no file backs; "
		      "record a program with -j any,u";
	if (folder->nr_written)
		log_line(&fdo->host, PERF_FDO_LOG_SUMMARY, "wrote %s profile%s in %s",
			 grouped(folder->nr_written).str, plural(folder->nr_written),
			 fdo->profile_dir);
	else if (!fdo->deferred)
		session__defer(fdo,
			       diag__fail(&fdo->diag, EUNUSABLE, "no profile in %s: %s",
					  fdo->profile_dir, why));
}
