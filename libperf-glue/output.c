// SPDX-License-Identifier: GPL-2.0-only
#include <poll.h>
#include <unistd.h>

#include "libperf-glue/output.h"

void output__begin(struct output *output, int fd, const struct output_layout *layout,
		   const struct header *header)
{
	*output = (struct output){ .fd = fd, .layout = layout, .header = header };
	widen_pipe(fd);
	layout->begin(output);
}

void output__flush(struct output *output)
{
	while (output->queued_size && !output->error) {
		ssize_t done = write(output->fd, output->queued, output->queued_size);

		if (done >= 0) {
			output->queued += done;
			output->queued_size -= done;
		} else if (!should_retry(output->fd, POLLOUT)) {
			output->error = errno;
		}
	}
	output->queued_size = 0;
}

void output__queue(struct output *output, const void *data, size_t size)
{
	if (!output->queued_size || data != output->queued + output->queued_size) {
		output__flush(output);
		output->queued = data;
	}
	output->queued_size += size;
	output->offset += size;
}

void output__write(struct output *output, const void *data, size_t size)
{
	output__queue(output, data, size);
	output__flush(output);
}

void output__write_zeros(struct output *output, size_t size)
{
	static const u8 zeros[MAX_ATTR_SIZE];

	output__write(output, zeros, min(size, sizeof(zeros)));
}

void output__end(struct output *output)
{
	output__flush(output);
	if (output->layout->end)
		output->layout->end(output);
	features__exit(&output->features);
	vec__free(&output->auxtrace_index);
}
