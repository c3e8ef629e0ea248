/* SPDX-License-Identifier: GPL-2.0-only */
/* The input formats. Each is one file that defines a profile_reader, and is known by its start. */
#ifndef PERF_FDO_COMPARE_READER_H
#define PERF_FDO_COMPARE_READER_H

#include "base/cursor.h"
#include "base/diag.h"
#include "compare/weights.h"

#define MAX_PROFILE_SIZE (1024 * MiB) /* of a file, and of its sections once unpacked */
#define PROFILE_START_SIZE MiB

enum naming {
	NAMES_AS_WRITTEN,
	NAMES_COMPARABLE, /* of a format's spellings for one function, always the same */
};

struct reading {
	struct weights *weights;
	struct diag *diag;
	struct cursor rest;
	enum naming naming;
	u64 line; /* the number of the latest that was taken */
};

struct profile_reader {
	const char *name;

	/* @start is the whole file, or at least its first PROFILE_START_SIZE bytes. */
	bool (*recognises)(struct cursor start);

	/* Describes damage as -EBADMSG, and passes on the failures of struct weights. */
	int (*read)(struct reading *reading);
};

extern const struct profile_reader llvm_extbinary_reader, llvm_binary_reader, llvm_text_reader,
	gcov_reader, fdata_reader, preagg_reader, counts_reader;

/* The reader that recognises @start, or NULL. */
const struct profile_reader *profile_reader__find(struct cursor start);

/*
 * Reads and finishes a profile, which has some weight. A @path of "-" is standard input, and
 * @path must stay. weights__exit() is due even after a failure.
 */
int weights__load(struct weights *weights, const char *path, enum naming naming, struct diag *diag);

#endif
