// SPDX-License-Identifier: GPL-2.0-only
#include "libperf-glue/window.h"

/* Several of the largest record, yet small enough to stay in the cache while it is scanned. */
#define BLOCK_SIZE (256 * KiB)
#define MAX_FILE_WINDOW (8 * MiB)

static int window__hold(struct window *window, struct block *block)
{
	block->data = window->spare ?: malloc(BLOCK_SIZE);
	if (!block->data)
		return -ENOMEM;
	if (window->spare)
		window->spare = *(void **)window->spare;
	window->held += BLOCK_SIZE;
	return 0;
}

static void window__drop(struct window *window, struct block *block)
{
	if (!block->data)
		return;
	*(void **)block->data = window->spare;
	window->spare = block->data;
	window->held -= BLOCK_SIZE;
	block->data = NULL;
}

static int window__push(struct window *window, u64 offset)
{
	struct block *block = calloc(1, sizeof(*block));

	if (!block || window__hold(window, block)) {
		free(block);
		return -ENOMEM;
	}
	block->offset = offset;
	if (window->newest)
		window->newest->next = block;
	else
		window->oldest = block;
	window->newest = block;
	return 0;
}

static void window__pop(struct window *window)
{
	struct block *block = window->oldest;

	window->oldest = block->next;
	window__drop(window, block);
	free(block);
}

int window__init(struct window *window, struct input *input, u64 start, u64 end)
{
	*window = (struct window){ .input = input, .end = end };
	return window__push(window, start);
}

void window__exit(struct window *window)
{
	while (window->oldest)
		window__pop(window);
	while (window->spare) {
		void *buffer = window->spare;

		window->spare = *(void **)buffer;
		free(buffer);
	}
}

static struct cursor block__bytes_from(const struct block *block, u64 offset)
{
	struct cursor bytes = cursor__over(block->data, block->len);

	cursor__take(&bytes, offset - block->offset);
	return bytes;
}

/* Ends the newest block at @offset, and starts another with what lay beyond. */
static int window__split(struct window *window, u64 offset)
{
	struct block *full = window->newest;
	struct cursor rest = block__bytes_from(full, offset);

	if (window__push(window, offset))
		return -ENOMEM;
	window->newest->len = rest.left;
	full->len -= rest.left;
	cursor__copy(&rest, window->newest->data, rest.left);

	if (window->input->seekable && window->held > MAX_FILE_WINDOW)
		window__drop(window, full);
	return 0;
}

ssize_t window__extend(struct window *window, u64 offset, struct cursor *bytes)
{
	struct block *block;
	ssize_t got;
	u64 known;

	if (window->newest->len == BLOCK_SIZE && window__split(window, offset))
		return -ENOMEM;

	block = window->newest;
	known = block->offset + block->len;
	got = input__read_some(window->input, block->data + block->len,
			       min(BLOCK_SIZE - block->len, window->end - known), known);
	if (got > 0)
		block->len += got;
	*bytes = block__bytes_from(block, offset);
	return got;
}

int window__advance(struct window *window, u64 offset, struct cursor *bytes)
{
	struct block *block;

	while (window->oldest->next && window->oldest->next->offset <= offset)
		window__pop(window);

	block = window->oldest;
	if (!block->data) {
		int err = window__hold(window, block) ?:
			input__read_exact(window->input, block->data, block->len, block->offset);

		if (err)
			return err;
	}
	*bytes = block__bytes_from(block, offset);
	return 0;
}
