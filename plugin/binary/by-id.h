/* SPDX-License-Identifier: GPL-2.0-only */
/* Files that are kept by build ID: in perf's cache, and in the system's folder of debug files. */
#ifndef PERF_FDO_BINARY_BY_ID_H
#define PERF_FDO_BINARY_BY_ID_H

#include <limits.h>

#include "binary/image.h"

struct path {
	char str[PATH_MAX];
};

/* Where perf would have put @file, such as "kallsyms", for this build. */
struct path cached_path(const struct build_id *id, const char *file);

/* Both return NULL unless they find that very build. */
struct image *image__open_cached(const struct build_id *id, struct diag *diag);
struct image *image__open_debug_file(const struct build_id *id, struct diag *diag);

#endif
