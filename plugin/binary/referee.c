// SPDX-License-Identifier: GPL-2.0-only
#include "binary/debug-files.h"
#include "binary/referee.h"

struct referee_file {
	struct image *image;
	struct code *code; /* once it is asked for */
	u64 epoch; /* when it was last seen whole */
	bool is_useless;
};

static void referee__close_all(struct referee *referee)
{
	vec_for_each(file, &referee->files) {
		code__delete(file->code);
		file->code = NULL;
		image__close(file->image);
		file->image = NULL;
	}
	referee->nr_open = 0;
}

void referee__exit(struct referee *referee)
{
	referee__close_all(referee);
	vec__free(&referee->files);
}

static void referee__open(struct referee *referee, struct referee_file *file, u32 binary)
{
	int err;

	if (referee->nr_open == MAX_REFEREE_FILES)
		referee__close_all(referee);
	err = binary__open(binaries__get(referee->binaries, binary), &file->image,
			   &referee->ignored);
	if (err == -ENOMEM)
		referee->error = err;
	referee->nr_open += !err;
	file->is_useless = err || image__check_code(file->image);
	if (file->is_useless || file->image->kind == KIND_USER)
		return;

	/* Without its symbols, not all of a kernel's patches are known. */
	referee->error = image__find_symbols(file->image) ?: referee->error;
	file->is_useless =
		!image__find_section_by_type(file->image->symbol_file ?: file->image, SHT_SYMTAB);
}

static const struct image *referee__image(struct referee *referee, u32 binary)
{
	struct referee_file *file;

	while (referee->files.nr <= binary && !referee->error)
		referee->error =
			vec__push(&referee->files, .is_useless = referee->files.nr < FIRST_BINARY);
	if (referee->error)
		return NULL;

	file = &referee->files.at[binary];
	if (!file->image && !file->is_useless)
		referee__open(referee, file, binary);
	if (!file->is_useless && file->epoch != referee->epoch)
		file->is_useless = image__was_resized(file->image);
	file->epoch = referee->epoch;
	return file->is_useless ? NULL : file->image;
}

struct code *referee__code(struct referee *referee, u32 binary)
{
	struct referee_file *file;

	if (!referee__image(referee, binary))
		return NULL;
	file = &referee->files.at[binary];
	if (!file->code && image__find_symbols(file->image) != -ENOMEM)
		file->code = code__new(file->image);
	if (!file->code)
		referee->error = -ENOMEM;
	return file->code;
}

u64 referee__rule(struct referee *referee, u64 question, u64 location)
{
	u64 kind = question >> LOCATION_BITS, first = question & (BIT(LOCATION_BITS) - 1);
	u32 binary = location__binary(first);
	struct judge judge = { referee__image(referee, binary) };
	u64 start, end, moved;

	if (!judge.image)
		return 0;
	moved = start = judge__address(&judge, binary, first);
	end = judge__address(&judge, binary, location);
	if (start == OUTSIDE)
		return 0;
	if (kind)
		return judge__range(&judge, start, end, kind - 1) ? 0 : ANSWER_UNFIT;
	return judge__branch(&judge, &moved, end) == BRANCH_UNFIT ? ANSWER_UNFIT : moved - start;
}
