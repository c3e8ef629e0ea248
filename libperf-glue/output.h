/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Writes a perf stream, in the layout of a pipe or of a perf.data file, from an input of either
 * layout. Records pass byte for byte and are not copied; only the header changes its form.
 *
 * The first failure is kept in ->error and silences all later writes, so that a caller can read
 * on and ask at the end.
 */
#ifndef PERF_FDO_GLUE_OUTPUT_H
#define PERF_FDO_GLUE_OUTPUT_H

#include "libperf-glue/header.h"

struct output {
	int fd; /* not owned */
	int error; /* a positive errno */
	const struct output_layout *layout;
	const struct header *header;
	u64 offset; /* of the next byte */
	const u8 *queued;
	size_t queued_size;

	/* A file's header can only be written at the end. */
	struct file_header file;
	size_t nr_events_written;
	struct features features; /* gathered from a pipe's records */
	vec(struct file_section) auxtrace_index;
	u64 payload_left;
	bool in_tracing_data;
};

struct output_layout {
	void (*begin)(struct output *output);
	void (*record)(struct output *output, const struct record *record);
	void (*end)(struct output *output);
};

extern const struct output_layout pipe_layout, file_layout;

void output__begin(struct output *output, int fd, const struct output_layout *layout,
		   const struct header *header);

/* The record's bytes must stay as they are until output__flush(). */
static inline void output__record(struct output *output, const struct record *record)
{
	output->layout->record(output, record);
}

void output__flush(struct output *output);

/* Completes the stream and frees what the output holds. */
void output__end(struct output *output);

/* For the layouts. Bytes that are queued must stay until the flush; written ones need not. */
void output__queue(struct output *output, const void *data, size_t size);
void output__write(struct output *output, const void *data, size_t size);
void output__write_zeros(struct output *output, size_t size);

#endif
