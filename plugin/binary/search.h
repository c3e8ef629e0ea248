/* SPDX-License-Identifier: GPL-2.0-only */
/* Where to look for binaries and debug information, besides the usual places. */
#ifndef PERF_FDO_BINARY_SEARCH_H
#define PERF_FDO_BINARY_SEARCH_H

#include "base/vec.h"

struct search {
	char *symfs; /* or NULL */
	vec(char *) debug_dirs;
	char *urls; /* of debuginfod servers; NULL unless the user asked for them */
};

void search__exit(struct search *search);

#endif
