// SPDX-License-Identifier: GPL-2.0-only
/* The pipe layout: a file's header and feature sections become records at the start. */
#include "libperf-glue/output.h"

#define MAX_BODY (MAX_RECORD_SIZE / sizeof(u64) * sizeof(u64) - sizeof(struct perf_event_header))

/* Writes a record of two parts. perf reads features to their last byte, so those are not padded. */
static void write_record(struct output *output, u32 type, u16 misc, struct cursor first,
			 struct cursor second)
{
	size_t size = sizeof(struct perf_event_header) + first.left + second.left;
	struct perf_event_header header = { type, misc, size };

	if (type != PERF_RECORD_HEADER_FEATURE)
		header.size = round_up(size, sizeof(u64));
	output__write(output, &header, sizeof(header));
	output__write(output, first.pos, first.left);
	output__write(output, second.pos, second.left);
	output__write_zeros(output, header.size - size);
}

static void write_event(struct output *output, const struct event *event)
{
	size_t nr_ids = min(event->ids.nr, (MAX_BODY - event->raw_size) / sizeof(u64));

	/* Only a lone event can do without its IDs. */
	if (nr_ids < event->ids.nr && output->header->events.list.nr > 1)
		output->error = EMSGSIZE;
	write_record(output, PERF_RECORD_HEADER_ATTR, 0,
		     cursor__over(event->raw_attr, event->raw_size),
		     cursor__over(event->ids.at, nr_ids * sizeof(u64)));
}

static void write_feature(struct output *output, u64 feature, struct cursor bytes)
{
	write_record(output, PERF_RECORD_HEADER_FEATURE, 0, cursor__over(&feature, sizeof(feature)),
		     bytes);
}

/* perf reads these only from files, and one without bytes would pass for the end marker. */
static bool is_for_files(enum feature feature, struct cursor bytes)
{
	return feature <= FEATURE_BUILD_ID || feature == FEATURE_AUXTRACE ||
		feature == FEATURE_DIR_FORMAT || !bytes.left;
}

/*
 * In a file perf 6.1 skips the features it does not know, but in a pipe they are fatal. A perf
 * that has more warns about the old end marker instead, and both can do without one.
 */
static void write_features(struct output *output, const struct features *features)
{
	bool from_newer_perf = false;

	for (int feature = 0; feature < NR_FEATURES; feature++) {
		struct cursor bytes = features__bytes(features, feature);

		from_newer_perf |= feature >= FEATURE_END_6_1 && features->section[feature].present;
		if (is_for_files(feature, bytes))
			continue;
		if (feature >= FEATURE_END_6_1 || sizeof(u64) + bytes.left > MAX_BODY)
			diag__note_at(output->header->input->diag, FINDING_FEATURE_DROPPED,
				      "feature %d", feature);
		else
			write_feature(output, feature, bytes);
	}
	if (!from_newer_perf)
		write_feature(output, FEATURE_END_6_1, (struct cursor){});
}

static void write_tracing_data(struct output *output, struct cursor bytes)
{
	u32 size = round_up(bytes.left, sizeof(u64));

	if (!size)
		return;
	write_record(output, PERF_RECORD_HEADER_TRACING_DATA, 0, cursor__over(&size, sizeof(size)),
		     (struct cursor){});
	output__write(output, bytes.pos, bytes.left);
	output__write_zeros(output, size - bytes.left);
}

static void write_build_ids(struct output *output, struct cursor table)
{
	struct stream_pos pos = {};
	struct record entry;

	while (record__next(&entry, &table, &pos) > 0) {
		struct cursor body = record__body(&entry);

		if (body.left <= MAX_BODY)
			write_record(output, PERF_RECORD_HEADER_BUILD_ID, entry.misc, body,
				     (struct cursor){});
	}
}

static void pipe_begin(struct output *output)
{
	const struct pipe_header start = { PERF_MAGIC, sizeof(start) };
	const struct header *header = output->header;

	output__write(output, &start, sizeof(start));
	if (header->piped)
		return;

	vec_for_each(event, &header->events.list)
		write_event(output, *event);
	write_features(output, &header->features);
	write_tracing_data(output, features__bytes(&header->features, FEATURE_TRACING_DATA));
	write_build_ids(output, features__bytes(&header->features, FEATURE_BUILD_ID));
}

static void pipe_record(struct output *output, const struct record *record)
{
	output__queue(output, record->data, record->size);
}

const struct output_layout pipe_layout = {
	.begin = pipe_begin,
	.record = pipe_record,
};
