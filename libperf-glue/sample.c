// SPDX-License-Identifier: GPL-2.0-only
#include "libperf-glue/sample.h"

static inline u64 word_if(struct cursor *c, u64 present)
{
	return present ? cursor__u64(c) : 0;
}

static inline void skip_read_values(struct cursor *c, u64 format)
{
	u64 nr = format & PERF_FORMAT_GROUP ? cursor__u64(c) : 1;
	size_t words = 1 + !!(format & PERF_FORMAT_ID) + !!(format & PERF_FORMAT_LOST);

	word_if(c, format & PERF_FORMAT_TOTAL_TIME_ENABLED);
	word_if(c, format & PERF_FORMAT_TOTAL_TIME_RUNNING);
	cursor__take_array(c, nr, words * sizeof(u64));
}

bool sample__parse(struct sample *sample, const struct event *event, const struct record *record)
{
	const struct perf_event_attr *attr = &event->attr;
	struct cursor c = record__body(record);
	u64 type = attr->sample_type, nr;

	sample->event = event;
	word_if(&c, type & PERF_SAMPLE_IDENTIFIER);
	sample->ip = word_if(&c, type & PERF_SAMPLE_IP);
	sample->pid = type & PERF_SAMPLE_TID ? (u32)cursor__u64(&c) : NO_PID;
	sample->time = word_if(&c, type & PERF_SAMPLE_TIME);
	word_if(&c, type & PERF_SAMPLE_ADDR);
	word_if(&c, type & PERF_SAMPLE_ID);
	word_if(&c, type & PERF_SAMPLE_STREAM_ID);
	word_if(&c, type & PERF_SAMPLE_CPU);
	word_if(&c, type & PERF_SAMPLE_PERIOD);
	if (type & PERF_SAMPLE_READ)
		skip_read_values(&c, attr->read_format);
	if (type & PERF_SAMPLE_CALLCHAIN)
		cursor__take_array(&c, cursor__u64(&c), sizeof(u64));
	if (type & PERF_SAMPLE_RAW)
		cursor__take(&c, cursor__u32(&c));

	nr = word_if(&c, type & PERF_SAMPLE_BRANCH_STACK);
	/* The kernel leaves the index out if the driver gave it no stack. */
	word_if(&c, nr && attr->branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX);
	sample->branches = cursor__take_array(&c, nr, sizeof(struct branch));
	sample->nr_branches = nr;
	return !c.overrun;
}
