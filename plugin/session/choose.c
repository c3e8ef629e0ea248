// SPDX-License-Identifier: GPL-2.0-only
/* Picks the binary to profile, or explains why the recording has nothing for it. */
#include "session/session.h"

#define MAX_LISTED 4

struct listing {
	char str[1024];
};

int session__explain_no_branches(struct perf_fdo *fdo)
{
	static const enum finding causes[] = {
		FINDING_CALL_STACK_MODE, FINDING_UNKNOWN_EVENT, FINDING_WRONG_PATH,
		FINDING_EMPTY_ENTRY,	 FINDING_HANDLER_ENTRY, FINDING_MISS_EVENT,
		FINDING_NO_BRANCH_STACK,
	};
	struct diag *diag = &fdo->diag;

	if (fdo->survey.has_raw_trace && !fdo->survey.nr_stacks)
		return diag__fail(
			diag, EUNUSABLE,
			"no profile: the recording has no branch stacks, only a raw trace; "
			"decode it with perf inject --itrace=%s",
			fdo->survey.has_raw_spe ? "bl" : "i100003il --strip");
	for (size_t i = 0; i < ARRAY_SIZE(causes); i++) {
		const struct finding_info *info = &finding_table[causes[i]];

		if (diag->findings[causes[i]].count)
			return diag__fail(
				diag, EUNUSABLE,
				"no profile: the recording has no branch stacks to count, "
				"only %s; %s",
				info->cause, info->remedy);
	}
	return diag__fail(diag, EUNUSABLE,
			  "no profile: the recording has no samples; "
			  "record for longer, or with a shorter period (-c)");
}

static bool is_hotter(const struct binary *a, const struct binary *b)
{
	return (cmp(a->nr_branches, b->nr_branches) ?: binary__cmp_names(b, a)) > 0;
}

struct binary *session__next_hottest(const struct perf_fdo *fdo, const struct binary *last,
				     bool only_programs)
{
	struct binary *next = NULL;

	vec_for_each(entry, &fdo->binaries.list) {
		struct binary *binary = *entry;

		if (binary->nr_branches && (binary->is_program || !only_programs) &&
		    (!last || is_hotter(last, binary)) && (!next || is_hotter(binary, next)))
			next = binary;
	}
	return next;
}

static bool has_other_build(const struct perf_fdo *fdo, const struct binary *binary)
{
	vec_for_each(other, &fdo->binaries.list) {
		if (*other != binary && (*other)->nr_branches &&
		    !strcmp((*other)->path, binary->path))
			return true;
	}
	return false;
}

static void listing__add(struct listing *list, const struct perf_fdo *fdo,
			 const struct binary *binary)
{
	char build[160] = "";

	if (binary->kind == KIND_KERNEL && *binary->release.str)
		append(build, sizeof(build), ", %s", binary->release.str);
	if (has_other_build(fdo, binary))
		append(build, sizeof(build), ", build ID %s",
		       build_id__text(&binary->build_id).str);
	append(list->str, sizeof(list->str), "%s%s (%.1f%%%s)", *list->str ? ", " : "",
	       binary->path, percent(binary->nr_branches, fdo->nr_counted), build);
}

/* The binaries with the most branches, and their shares. */
static struct listing list_hottest(const struct perf_fdo *fdo, bool only_programs)
{
	const struct binary *binary = session__next_hottest(fdo, NULL, only_programs);
	struct listing list = {};

	if (!binary)
		return (struct listing){ "the kernel or code that no file backs" };

	for (int i = 0; binary && i < MAX_LISTED; i++) {
		listing__add(&list, fdo, binary);
		binary = session__next_hottest(fdo, binary, only_programs);
	}
	return list;
}

static int explain_other_build(struct perf_fdo *fdo, const struct binary *named,
			       const struct binary *other)
{
	struct build_id_text ours = build_id__text(&named->build_id),
			     theirs = build_id__text(&other->build_id);

	fdo->has_other_build = true;
	if (other->id_was_recorded)
		return diag__fail(&fdo->diag, EUNUSABLE,
				  "no profile: %s (build ID %s) is another build "
				  "than the recorded %s (build ID %s); "
				  "name that one with -x, or record again",
				  binary__name(named), ours.str, other->path, theirs.str);
	return diag__fail(&fdo->diag, EUNUSABLE,
			  "no profile: %s (build ID %s) is another build than what "
			  "is now at the recorded path %s (build ID %s); "
			  "the recording has no ID, so if that file "
			  "has changed since, move it away",
			  binary__name(named), ours.str, other->path, theirs.str);
}

static bool binary__is_namesake(const struct binary *a, const struct binary *b)
{
	if (a->kind != b->kind || a->kind == KIND_KERNEL)
		return a->kind == b->kind;
	return !strcmp(base_name(a->path), base_name(b->path)) ||
		are_same_module(base_name(a->path), base_name(b->path));
}

static bool has_hidden_kernel(const struct perf_fdo *fdo)
{
	return fdo->lacks_kernel_map && fdo->counts.nr_fileless[BINARY_KERNEL];
}

static int explain_hidden_kernel(struct perf_fdo *fdo)
{
	return diag__fail(
		&fdo->diag, EUNUSABLE,
		"no profile: the branches are in the kernel, but the recording does not say where that was loaded, "
		"as its addresses were hidden from perf; record as root, or after sysctl kernel.kptr_restrict=0");
}

static int explain_absence(struct perf_fdo *fdo, const struct binary *named)
{
	if (named->kind != KIND_USER && has_hidden_kernel(fdo))
		return explain_hidden_kernel(fdo);

	vec_for_each(other, &fdo->binaries.sorted) {
		if ((*other)->nr_branches && binary__is_namesake(*other, named))
			return explain_other_build(fdo, named, *other);
	}
	return diag__fail(&fdo->diag, EUNUSABLE,
			  "no profile: %s has no samples; "
			  "the branches are in %s; "
			  "name the binary that does the work with -x",
			  binary__name(named), list_hottest(fdo, false).str);
}

int session__choose_binary(struct perf_fdo *fdo)
{
	const struct binary *hottest = session__next_hottest(fdo, NULL, true);
	const struct binary **chosen = &fdo->target.binary;
	const struct binary *kernel = NULL;
	size_t nr_programs = 0, nr_kernels = 0;

	if (fdo->binaries.nr_named) {
		*chosen = fdo->binaries.list.at[0];
		return (*chosen)->nr_branches ? 0 : explain_absence(fdo, *chosen);
	}

	vec_for_each(binary, &fdo->binaries.list) {
		nr_programs += (*binary)->is_program && (*binary)->nr_branches;
		if ((*binary)->kind != KIND_KERNEL || !(*binary)->nr_branches)
			continue;
		nr_kernels++;
		kernel = kernel && is_hotter(kernel, *binary) ? kernel : *binary;
	}

	if (!nr_programs && nr_kernels > 1 && fdo->profiles.nr)
		return diag__fail(&fdo->diag, EUNUSABLE,
				  "no profile: %zu kernels have samples; the branches are in %s; "
				  "name one with -k, or use --out-dir",
				  nr_kernels, list_hottest(fdo, false).str);
	if (!nr_programs && kernel)
		*chosen = kernel;
	/* A report may guess, since its advice then names the binary. */
	else if (nr_programs == 1 || !fdo->profiles.nr)
		*chosen = hottest ?: session__next_hottest(fdo, NULL, false);
	if (*chosen)
		return 0;
	if (has_hidden_kernel(fdo) && !session__next_hottest(fdo, NULL, false))
		return explain_hidden_kernel(fdo);
	if (!session__next_hottest(fdo, NULL, false))
		return diag__fail(
			&fdo->diag, EUNUSABLE,
			"no profile: the branches are in %s; record a program with -j any,u",
			list_hottest(fdo, false).str);
	return diag__fail(&fdo->diag, EUNUSABLE,
			  "no profile: %zu programs have samples; "
			  "the branches are in %s; "
			  "name a binary with -x, or use --out-dir",
			  nr_programs, list_hottest(fdo, nr_programs).str);
}
