/* SPDX-License-Identifier: GPL-2.0-only */
/* Bytes that are put together in memory. A failure is kept, so a writer checks once. */
#ifndef PERF_FDO_BASE_BYTE_BUFFER_H
#define PERF_FDO_BASE_BYTE_BUFFER_H

#include "base/vec.h"

struct byte_buffer {
	vec(u8) bytes;
	bool failed;
};

static inline void byte_buffer__add(struct byte_buffer *buffer, const void *data, size_t size)
{
	buffer->failed = buffer->failed || vec__reserve(&buffer->bytes, size);
	if (buffer->failed || !size)
		return;
	memcpy(buffer->bytes.at + buffer->bytes.nr, data, size);
	buffer->bytes.nr += size;
}

#endif
