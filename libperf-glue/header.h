/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What a recording says about itself. A file has it in its header and feature sections; a pipe
 * sends it as records, so there it grows while the stream is read.
 */
#ifndef PERF_FDO_GLUE_HEADER_H
#define PERF_FDO_GLUE_HEADER_H

#include "base/build-id.h"
#include "libperf-glue/events.h"
#include "libperf-glue/input.h"

#define MAX_ATTR_SIZE (4 * KiB)
#define MAX_FEATURE_BYTES (256 * MiB)

struct feature_section {
	bool present;
	vec(u8) bytes;
};

struct features {
	struct feature_section section[NR_FEATURES];
	size_t total_size;
};

struct header {
	struct input *input;
	bool piped;
	u64 data_start;
	u64 data_end; /* UINT64_MAX if the data runs to the end of the input */
	bool unfinished; /* a file whose writer never came back to the header */
	struct events events;
	struct features features; /* of a file */
	void *build_ids; /* a search tree by path */
};

/* Leaves @input at the first record. header__exit() is due even after a failure. */
int header__read(struct header *header, struct input *input);
void header__exit(struct header *header);

/* Takes in an attr or build ID record, and ignores any other. */
int header__absorb(struct header *header, const struct record *record);

/* The build ID listed for @path, which may be none. */
struct build_id header__build_id(const struct header *header, const char *path);

/* Adds @bytes to a section. Returns -E2BIG past MAX_FEATURE_BYTES. */
int features__append(struct features *features, u64 feature, struct cursor bytes);
void features__exit(struct features *features);

static inline struct cursor features__bytes(const struct features *features, enum feature feature)
{
	return cursor__over(features->section[feature].bytes.at,
			    features->section[feature].bytes.nr);
}

#endif
