/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Output that is put together in memory, in pieces too small for stdio. A lack of memory sets
 * ->error for good, so a writer checks once. A zeroed buffer is empty; vec__free() frees it.
 */
#ifndef PERF_FDO_BASE_BUFFER_H
#define PERF_FDO_BASE_BUFFER_H

#include "base/vec.h"

struct buffer {
	u8 *at;
	size_t nr, cap;
	int error;
};

static inline bool buffer__reserve(struct buffer *buffer, size_t more)
{
	if (likely(!vec__reserve(buffer, more)))
		return true;
	buffer->error = -ENOMEM;
	return false;
}

static inline void buffer__put(struct buffer *buffer, const void *bytes, size_t size)
{
	if (!size || !buffer__reserve(buffer, size))
		return;
	memcpy(buffer->at + buffer->nr, bytes, size);
	buffer->nr += size;
}

static inline void buffer__put_char(struct buffer *buffer, char c)
{
	buffer__put(buffer, &c, 1);
}

static inline void buffer__put_str(struct buffer *buffer, const char *str)
{
	buffer__put(buffer, str, strlen(str));
}

/* @base is 10 or 16. */
static inline void buffer__put_number(struct buffer *buffer, u64 value, unsigned int base)
{
	size_t len = 1;

	for (u64 rest = value; rest >= base; rest /= base)
		len++;
	if (!buffer__reserve(buffer, len))
		return;
	buffer->nr += len;
	for (u8 *digit = buffer->at + buffer->nr; len--; value /= base)
		*--digit = "0123456789abcdef"[value % base];
}

static inline void buffer__put_uleb(struct buffer *buffer, u64 value)
{
	u8 *next;

	if (!buffer__reserve(buffer, sizeof(value) * 8 / 7 + 1))
		return;
	for (next = buffer->at + buffer->nr; value > 0x7f; value >>= 7)
		*next++ = value | 0x80;
	*next++ = value;
	buffer->nr = next - buffer->at;
}

#endif
