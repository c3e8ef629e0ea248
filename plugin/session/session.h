/* SPDX-License-Identifier: GPL-2.0-only */
/* The state behind the public API. */
#ifndef PERF_FDO_SESSION_SESSION_H
#define PERF_FDO_SESSION_SESSION_H

#include "binary/prefetch.h"
#include "filter/callchain.h"
#include "filter/selector.h"
#include "perf-fdo.h"
#include "profile/folded.h"
#include "profile/profile.h"
#include "report/log.h"
#include "session/stream.h"

enum session_step {
	STEP_SETUP,
	STEP_READING,
	STEP_OVER,
};

struct profile_request {
	const struct profile_format *format;
	char *path;
	bool impossible; /* found so, and reported, at the start */
};

struct report_request {
	bool is_json;
	char *path;
};

struct perf_fdo {
	struct perf_fdo_opts host;
	enum session_step step;
	enum perf_fdo_status deferred; /* of failures that did not stop the session */
	struct diag diag;

	vec(struct profile_request) profiles;
	char *profile_dir;
	vec(const struct profile_format *) dir_formats;
	vec(struct report_request) reports;
	char *folded_path, *kallsyms_path;
	struct stream_request stream;
	struct selection selection;
	vec(char *) input_paths;

	struct binaries binaries;
	struct counts counts;
	struct names names;
	struct symbolizer symbolizer;
	struct folded folded;
	size_t nr_inputs;
	u64 nr_samples, nr_selected;
	u64 nr_branches; /* of the selected samples */
	struct selection_tally tally;

	struct prefetch *prefetch;
	struct analysis prefetched; /* of the first named binary */
	size_t nr_prefetched; /* traces */
};

static inline bool session__wants_profiles(const struct perf_fdo *fdo)
{
	return fdo->profiles.nr || fdo->profile_dir;
}

/* Logs the failure that @err stands for, if any, and returns its status. */
enum perf_fdo_status session__report(struct perf_fdo *fdo, int err);

/* Does the same, and keeps the gravest status for the end of the session. */
void session__defer(struct perf_fdo *fdo, int err);

/* Fails with -EINVAL unless the session is at @step. */
int session__expect(struct perf_fdo *fdo, enum session_step step, const char *caller);

/* Fails with -EINVAL if the output @path would replace a binary, or a profile a recording. */
int session__spare_valuables(struct perf_fdo *fdo, const char *path);

/* Lets a second thread study the named binary at the traces that are new since the last call. */
void session__prefetch(struct perf_fdo *fdo);
void session__stop_prefetch(struct perf_fdo *fdo);

/* Finds the binary that the named profiles are for, or fails with why there is none. */
int session__choose_binary(struct perf_fdo *fdo, struct binary **binary);

/* Fails with -EUNUSABLE and the reason why no branch was counted. */
int session__explain_no_branches(struct perf_fdo *fdo);

#endif
