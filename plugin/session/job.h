/* SPDX-License-Identifier: GPL-2.0-only */
/* Writing the profiles of one binary. Each step is taken when a profile first needs it. */
#ifndef PERF_FDO_SESSION_JOB_H
#define PERF_FDO_SESSION_JOB_H

#include "session/session.h"

struct job {
	struct perf_fdo *fdo;
	struct binary *binary;
	struct image *image;
	struct analysis analysis;
	struct profile_source source;
	bool is_checked, has_modules, has_used_dwarf;
	int error; /* once set, no profile of this binary is possible */
	char why[MAX_ERROR_TEXT];
};

void job__init(struct job *job, struct perf_fdo *fdo, struct binary *binary);
void job__exit(struct job *job);

/* Sets ->image. The two below do so by themselves. */
int job__open(struct job *job);

/* Both return the number of functions in the profile. This one keeps nothing else of it. */
long job__try(struct job *job, const struct profile_format *format);

/* Writes one profile, or two that pair: both or neither. Logs its success at @level. */
long job__write(struct job *job, const struct profile_request *requests, size_t nr,
		enum perf_fdo_log_level level);

/* For the above, once the counts are checked. It does nothing but to a kernel's LLVM profile. */
int job__add_modules(struct job *job, const struct profile_format *format);

/* The first decodes what has run. The second, once that is checked, begins other formats too. */
void job__decode_ahead(struct job *job);
void job__work_ahead(struct job *job, const struct profile_format *current);

/* Fills in the session's target, once a format has been tried, and warns of what is wrong. */
int job__assess(struct job *job);

/* Measures how the session's old profile fits the binary. */
int job__fit(struct job *job);

#endif
