/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The binaries that recordings have touched, and those that the user named.
 *
 * A binary is its build ID, taken from the recording or else from the file on disk. One that has
 * none is its resolved path, or a named binary with the same code. If the file is gone as well, a
 * named binary may match by name alone.
 */
#ifndef PERF_FDO_BINARY_BINARIES_H
#define PERF_FDO_BINARY_BINARIES_H

#include "binary/image.h"
#include "binary/location.h"
#include "binary/search.h"

/* What a recording tells of a file. */
struct recorded_file {
	const char *path;
	struct build_id build_id; /* may be none */
	u32 pid; /* of a process that has it mapped */
	bool mapped_first; /* in some process, as a program is */
};

struct binary {
	u32 id;
	struct build_id build_id;
	char *path; /* resolved */
	struct image *named; /* open from the start, if the user named it */
	bool id_was_recorded;
	bool is_program;
	bool on_disk; /* this build is at ->path */
	bool wanted; /* its offsets are kept; otherwise only its total is */
	bool is_checked; /* its traces have been judged against its code */
	u64 nr_branches; /* into it */
	u64 nr_samples; /* counted only for a report */
};

/* Which binaries may need a profile, besides the named ones. */
enum wanted {
	WANT_NAMED,
	WANT_PROGRAMS,
	WANT_ALL,
};

struct binaries {
	vec(struct binary *) list; /* by ID, from FIRST_BINARY; the named ones come first */
	size_t nr_named;
	enum wanted wanted;
	void *tree;
	struct search search;
	struct diag *diag;
};

/* Only before the first binaries__identify(). */
int binaries__add_named(struct binaries *binaries, const char *path);

/* Finds or adds the binary that a recording mapped. */
int binaries__identify(struct binaries *binaries, const struct recorded_file *file,
		       struct binary **binary);
void binaries__exit(struct binaries *binaries);

static inline struct binary *binaries__get(const struct binaries *binaries, u32 id)
{
	return binaries->list.at[id - FIRST_BINARY];
}

/* Opens a binary that was not named, provided that the file on disk is still that build. */
int binary__open(const struct binary *binary, struct image **image, struct diag *diag);

/* As the user gave it, or as it was recorded. */
static inline const char *binary__name(const struct binary *binary)
{
	return binary->named ? binary->named->path : binary->path;
}

#endif
