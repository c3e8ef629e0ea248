// SPDX-License-Identifier: GPL-2.0-only
/* The perf.data layout: header, IDs, attrs, records, the table of features, the features. */
#include <unistd.h>

#include "libperf-glue/output.h"

static void write_events(struct output *output)
{
	const struct events *events = &output->header->events;
	struct file_section ids = { .offset = output->offset };
	u32 attr_size = PERF_ATTR_SIZE_VER0;

	vec_for_each(event, &events->list) {
		output__write(output, (*event)->ids.at, (*event)->ids.nr * sizeof(u64));
		attr_size = max(attr_size, (*event)->raw_size);
	}

	output->file.attr_size = attr_size + sizeof(ids);
	output->file.attrs.offset = output->offset;
	output->file.attrs.size = output->file.attr_size * events->list.nr;
	output->nr_events_written = events->list.nr;

	/* A file has one size for all attrs. */
	vec_for_each(event, &events->list) {
		u8 attr[MAX_ATTR_SIZE] = {};

		memcpy(attr, (*event)->raw_attr, (*event)->raw_size);
		memcpy(attr + offsetof(struct perf_event_attr, size), &attr_size,
		       sizeof(attr_size));
		output__write(output, attr, attr_size);

		ids.size = (*event)->ids.nr * sizeof(u64);
		output__write(output, &ids, sizeof(ids));
		ids.offset += ids.size;
	}
}

static void file_begin(struct output *output)
{
	output->file = (struct file_header){ .magic = PERF_MAGIC, .size = sizeof(output->file) };
	output__write_zeros(output, sizeof(output->file));
}

static void begin_data(struct output *output)
{
	write_events(output);
	output->file.data.offset = output->offset;
}

static void gather(struct output *output, u64 feature, struct cursor bytes)
{
	int err = features__append(&output->features, feature, bytes);

	if (err == -E2BIG)
		diag__note_at(output->header->input->diag, FINDING_FEATURE_DROPPED,
			      "feature %" PRIu64, feature);
	else if (err)
		output->error = -err;
}

/* Returns true for the records that stand in for a file's header. */
static bool gather_record(struct output *output, const struct record *record)
{
	struct cursor body = record__body(record);
	u64 feature;

	if (record->type != RECORD_PAYLOAD)
		output->in_tracing_data = record->type == PERF_RECORD_HEADER_TRACING_DATA;

	switch (record->type) {
	case PERF_RECORD_HEADER_FEATURE:
		feature = cursor__u64(&body);
		if (body.left)
			gather(output, feature, body);
		return true;
	case PERF_RECORD_HEADER_BUILD_ID:
		gather(output, FEATURE_BUILD_ID, record__bytes(record));
		return true;
	case RECORD_PAYLOAD:
		if (output->in_tracing_data)
			gather(output, FEATURE_TRACING_DATA, record__bytes(record));
		return output->in_tracing_data;
	default:
		return output->in_tracing_data || record->type == PERF_RECORD_HEADER_ATTR;
	}
}

static void file_record(struct output *output, const struct record *record)
{
	if (record->type == RECORD_PAYLOAD)
		output->payload_left -= record->size;
	else
		output->payload_left = record__payload_size(record);

	if (output->header->piped && gather_record(output, record))
		return;
	if (!output->file.data.offset)
		begin_data(output);
	if (record->type == PERF_RECORD_AUXTRACE &&
	    vec__push(&output->auxtrace_index, output->offset, record->size))
		output->error = ENOMEM;
	output__queue(output, record->data, record->size);
}

/* A finished file must not end in half a record. */
static void drop_cut_payload(struct output *output)
{
	struct feature_section *tracing = &output->features.section[FEATURE_TRACING_DATA];

	if (output->in_tracing_data) {
		tracing->present = false;
		tracing->bytes.nr = 0;
		return;
	}
	if (output->auxtrace_index.nr && !output->error) {
		output->offset = output->auxtrace_index.at[--output->auxtrace_index.nr].offset;
		if (ftruncate(output->fd, (off_t)output->offset) ||
		    lseek(output->fd, 0, SEEK_END) < 0)
			output->error = errno;
	}
}

static void complete_features(struct output *output)
{
	const struct header *header = output->header;
	u64 nr = output->auxtrace_index.nr;

	/* The index of AUXTRACE records holds offsets, so the input's is of no use. */
	for (int feature = 0; feature < NR_FEATURES; feature++) {
		if (header->features.section[feature].present && feature != FEATURE_AUXTRACE)
			gather(output, feature, features__bytes(&header->features, feature));
	}
	if (nr) {
		gather(output, FEATURE_AUXTRACE, cursor__over(&nr, sizeof(nr)));
		gather(output, FEATURE_AUXTRACE,
		       cursor__over(output->auxtrace_index.at, nr * sizeof(struct file_section)));
	}

	/* Pipes do not send the flag that makes perf report show branches by default. */
	vec_for_each(event, &header->events.list) {
		if (header->piped && (*event)->attr.sample_type & PERF_SAMPLE_BRANCH_STACK)
			gather(output, FEATURE_BRANCH_STACK, (struct cursor){});
	}
}

static void write_features(struct output *output)
{
	const struct feature_section *sections = output->features.section;
	struct file_section table[NR_FEATURES];
	u64 offset;
	int nr = 0;

	for (int feature = 0; feature < NR_FEATURES; feature++) {
		if (!sections[feature].present)
			continue;
		output->file.features[feature / 64] |= BIT(feature % 64);
		table[nr++].size = sections[feature].bytes.nr;
	}

	offset = output->offset + nr * sizeof(*table);
	for (int i = 0; i < nr; i++) {
		table[i].offset = offset;
		offset += table[i].size;
	}
	output__write(output, table, nr * sizeof(*table));
	for (int feature = 0; feature < NR_FEATURES; feature++)
		output__write(output, sections[feature].bytes.at, sections[feature].bytes.nr);
}

static void file_end(struct output *output)
{
	static const struct perf_event_header round = { PERF_RECORD_FINISHED_ROUND, 0,
							sizeof(round) };

	if (output->payload_left)
		drop_cut_payload(output);
	if (!output->file.data.offset)
		begin_data(output);
	/* A file without records would pass for one whose writer was killed. */
	if (output->offset == output->file.data.offset)
		output__write(output, &round, sizeof(round));
	output->file.data.size = output->offset - output->file.data.offset;
	complete_features(output);
	write_features(output);

	/* A pipe may announce events at any time. */
	if (output->nr_events_written != output->header->events.list.nr)
		write_events(output);

	if (!output->error && lseek(output->fd, 0, SEEK_SET) < 0)
		output->error = errno;
	output__write(output, &output->file, sizeof(output->file));
}

const struct output_layout file_layout = {
	.begin = file_begin,
	.record = file_record,
	.end = file_end,
};
