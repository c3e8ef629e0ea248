/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * perf's ABI: libperf's record layouts, plus the parts that are private to the perf tool or newer
 * than the oldest headers we build with. Those have names of our own, so that newer headers
 * cannot clash with them.
 */
#ifndef PERF_FDO_GLUE_ABI_H
#define PERF_FDO_GLUE_ABI_H

#include "base/util.h"

#include <perf/event.h>

#define PERF_MAGIC 0x32454c4946524550ULL /* "PERFILE2" */
#define MAX_RECORD_SIZE UINT16_MAX
#define MAX_RECORD_TYPE UINT16_MAX /* simpleperf's own start at 32768 */

#define RECORD_COMPRESSED2 83

enum feature {
	FEATURE_TRACING_DATA = 1,
	FEATURE_BUILD_ID = 2,
	FEATURE_BRANCH_STACK = 15,
	FEATURE_AUXTRACE = 18,
	FEATURE_DIR_FORMAT = 24,
	FEATURE_END_6_1 = 32, /* the end marker of perf 6.1 to 6.12 */
	NR_FEATURES = 256,
};

struct file_section {
	u64 offset;
	u64 size;
};

struct pipe_header {
	u64 magic;
	u64 size;
};

struct file_header {
	u64 magic;
	u64 size;
	u64 attr_size; /* an attr and the file_section of its IDs */
	struct file_section attrs;
	struct file_section data;
	struct file_section event_types;
	u64 features[NR_FEATURES / 64];
};

/* struct perf_branch_entry, at any alignment. */
struct branch {
	u64 from;
	u64 to;
	u64 flags;
} __packed;

static inline bool branch__mispredicted(const struct branch *branch)
{
	return branch->flags & 1;
}

static inline bool branch__on_wrong_path(const struct branch *branch)
{
	const u64 spec_mask = 3 << 24, spec_wrong_path = 1 << 24;

	return (branch->flags & spec_mask) == spec_wrong_path;
}

#endif
