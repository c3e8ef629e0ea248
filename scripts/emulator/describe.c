// SPDX-License-Identifier: GPL-2.0-only
#include "describe.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "image.h"

/* Intel's event for taken branches. */
#define EVENT_NAME "br_inst_retired.near_taken:u"
#define EVENT_CONFIG 0x20c4

#define NAME_ALIGN 64
#define MISC_BUILD_ID_SIZE 0x8000
#define HOST_PID UINT32_MAX

void describe__event(struct record *record, const struct sampling *sampling)
{
	union {
		uint8_t bytes[ATTR_SIZE];
		struct perf_event_attr attr;
	} event = { 0 };

	event.attr = (struct perf_event_attr){
		.type = PERF_TYPE_RAW,
		.size = ATTR_SIZE,
		.config = EVENT_CONFIG,
		.sample_period = sampling->period,
		.sample_type = RECORD_SAMPLE_TYPE,
		.read_format = PERF_FORMAT_ID,
		.branch_sample_type = PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_ANY,
		.disabled = 1,
		.inherit = 1,
		.exclude_kernel = 1,
		.exclude_hv = 1,
		.exclude_guest = 1,
		.enable_on_exec = 1,
		.mmap = 1,
		.mmap2 = 1,
		.comm = 1,
		.comm_exec = 1,
		.task = 1,
		.sample_id_all = 1,
	};
	record__add(record, event.bytes, ATTR_SIZE);
}

static void add_string(struct record *record, const char *text)
{
	record__add_u32(record, (strlen(text) / NAME_ALIGN + 1) * NAME_ALIGN);
	record__add_text(record, text, NAME_ALIGN);
}

static void add_event_list(struct record *record, const struct sampling *sampling)
{
	record__add_u32(record, 1); /* events */
	record__add_u32(record, ATTR_SIZE);
	describe__event(record, sampling);
	record__add_u32(record, 1); /* IDs */
	add_string(record, EVENT_NAME);
	record__add_u64(record, EVENT_ID);
}

static void add_capabilities(struct record *record, const struct sampling *sampling)
{
	char depth[24];

	snprintf(depth, sizeof(depth), "%" PRIu64, sampling->depth);
	record__add_u32(record, 1); /* pairs */
	add_string(record, "branches");
	add_string(record, depth);
}

bool describe__feature(struct record *record, const struct sampling *sampling, enum feature feature)
{
	struct utsname host;

	switch (feature) {
	case FEATURE_OSRELEASE:
		add_string(record, uname(&host) ? "" : host.release);
		return true;
	case FEATURE_ARCH:
		add_string(record, "x86_64");
		return true;
	case FEATURE_NRCPUS:
		record__add_u32(record, sysconf(_SC_NPROCESSORS_CONF));
		record__add_u32(record, sysconf(_SC_NPROCESSORS_ONLN));
		return true;
	case FEATURE_EVENT_DESC:
		add_event_list(record, sampling);
		return true;
	case FEATURE_CPU_PMU_CAPS:
		add_capabilities(record, sampling);
		return true;
	default:
		return false;
	}
}

bool describe__binary(struct record *record, const char *path)
{
	struct image image;

	if (!image__read(&image, path) || !image.build_id_size)
		return false;
	record__start(record, 0, PERF_RECORD_MISC_USER | MISC_BUILD_ID_SIZE);
	record__add_u32(record, HOST_PID);
	record__add(record, image.build_id, BUILD_ID_MAX);
	record__add_u32(record, image.build_id_size);
	record__add_text(record, path, NAME_ALIGN);
	return true;
}
