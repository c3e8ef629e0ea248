/* SPDX-License-Identifier: GPL-2.0-only */
/* A whole session over one recording. An input is its choices, a byte each, and the recording. */
#ifndef PERF_FDO_FUZZ_CONVERT_H
#define PERF_FDO_FUZZ_CONVERT_H

#include "harness.h"

enum way {
	FROM_FILE,
	FROM_PIPE,
	FROM_HOST,
	FROM_FOLDER,
	NR_WAYS
};

enum extra {
	WITH_FOLDED = 1,
	WITH_REPORT = 2,
	IN_JSON = 4,
	WITH_COUNTS = 8
};

/* But for the extras, each is an index into a table in convert.c. 0 is the least work. */
struct choices {
	u8 source, profile, stream, selection, extras;
};

static inline struct choices take_choices(struct cursor *input)
{
	struct choices choices;

	cursor__copy(input, &choices, sizeof(choices));
	return choices;
}

/* The recording may be followed by SELECTION_MARK, a byte for an option, and its value. */
void convert(struct choices choices, struct cursor input);

/*
 * For the imported formats, which can come only from a file or a pipe. The other ways stand for
 * running the importer without the stages after it, which is several times faster.
 */
void convert_foreign(struct choices choices, struct cursor recording);

#endif
