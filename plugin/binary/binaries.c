// SPDX-License-Identifier: GPL-2.0-only
#include <search.h>

#include "binary/binaries.h"

#define DELETED " (deleted)"

static int binary__cmp(const void *left, const void *right)
{
	const struct binary *a = left, *b = right;
	int order = build_id__cmp(&a->build_id, &b->build_id);

	return order || build_id__known(&a->build_id) ? order : strcmp(a->path, b->path);
}

static struct binary *binaries__find(const struct binaries *binaries, const struct binary *key)
{
	struct binary **found = tfind(key, &binaries->tree, binary__cmp);

	return found ? *found : NULL;
}

/* Moves what @new owns into the list. */
static int binaries__add(struct binaries *binaries, struct binary *new, struct binary **result)
{
	struct binary *binary;

	if (FIRST_BINARY + binaries->list.nr == MAX_BINARIES)
		return diag__fail(binaries->diag, E2BIG,
				  "more than %llu binaries have samples; record fewer processes",
				  MAX_BINARIES);
	binary = malloc(sizeof(*binary));
	if (!binary || vec__push(&binaries->list, binary)) {
		free(binary);
		return -ENOMEM;
	}
	*binary = *new;
	*new = (struct binary){};
	binary->id = FIRST_BINARY + binaries->list.nr - 1;
	binary->wanted = binary->named || binaries->wanted == WANT_ALL ||
		(binaries->wanted == WANT_PROGRAMS && binary->is_program);
	*result = binary;
	return tsearch(binary, &binaries->tree, binary__cmp) ? 0 : -ENOMEM;
}

static void binary__exit(struct binary *binary)
{
	image__close(binary->named);
	free(binary->path);
}

int binaries__add_named(struct binaries *binaries, const char *path)
{
	struct binary new = { .on_disk = true }, *binary;
	int err = image__open(&new.named, path, binaries->diag);

	if (err)
		return err;
	new.build_id = new.named->build_id;
	new.is_program = new.named->is_program;
	new.path = realpath(path, NULL) ?: strdup(path);
	if (!new.path)
		err = -ENOMEM;
	else if (!binaries__find(binaries, &new))
		err = binaries__add(binaries, &new, &binary);
	binaries->nr_named = binaries->list.nr;
	binary__exit(&new);
	return err;
}

/* Opens what lies at a recorded path, if anything does that can vouch for the recorded file. */
static int binary__look_on_disk(struct binary *binary, struct image **image, struct diag *diag)
{
	char *resolved;
	int err;

	if (binary->path[0] != '/')
		return 0;
	/* What lies at a deleted file's path is its successor. */
	if (ends_with(binary->path, DELETED)) {
		binary->path[strlen(binary->path) - strlen(DELETED)] = '\0';
		if (!binary->id_was_recorded)
			return 0;
	}

	err = image__open(image, binary->path, diag);
	if (err)
		return err == -ENOMEM ? err : 0;
	if (!binary->id_was_recorded)
		binary->build_id = (*image)->build_id;
	binary->on_disk = !build_id__cmp(&binary->build_id, &(*image)->build_id);
	binary->is_program = (*image)->is_program;

	resolved = realpath(binary->path, NULL);
	if (resolved) {
		free(binary->path);
		binary->path = resolved;
	}
	return 0;
}

static bool binary__is_called(const struct binary *binary, const char *path)
{
	return !strcmp(base_name(path), base_name(binary->path)) ||
		!strcmp(base_name(path), base_name(binary__name(binary)));
}

/* The named binary that a file without a build ID is. @image is that file, or NULL if gone. */
static struct binary *binaries__match_named(struct binaries *binaries, const char *path,
					    const struct image *image)
{
	for (size_t i = 0; i < binaries->nr_named; i++) {
		struct binary *binary = binaries->list.at[i];

		if (image && image__has_same_code(image, binary->named))
			return binary;
		if (!image && binary__is_called(binary, path)) {
			diag__note_at(binaries->diag, FINDING_MATCHED_BY_NAME, "%s for %s",
				      binary__name(binary), path);
			return binary;
		}
	}
	return NULL;
}

/* Takes what it needs of @new. */
static int binaries__findnew(struct binaries *binaries, struct binary *new,
			     const struct image *image, struct binary **result)
{
	struct binary *binary = NULL;

	if (!build_id__known(&new->build_id))
		binary = binaries__match_named(binaries, new->path, image);
	if (!binary)
		binary = binaries__find(binaries, new);
	if (!binary)
		return binaries__add(binaries, new, result);

	if (new->on_disk && !binary->on_disk) {
		free(binary->path);
		binary->path = new->path;
		binary->on_disk = true;
		new->path = NULL;
	}
	*result = binary;
	return 0;
}

int binaries__identify(struct binaries *binaries, const struct recorded_file *file,
		       struct binary **result)
{
	struct binary new = {
		.build_id = file->build_id,
		.path = strdup(file->path),
		.id_was_recorded = build_id__known(&file->build_id),
		.is_program = file->mapped_first && file->path[0] == '/',
	};
	struct image *image = NULL;
	struct diag ignored;
	int err;

	if (!new.path)
		return -ENOMEM;
	err = binary__look_on_disk(&new, &image, &ignored) ?:
		binaries__findnew(binaries, &new, image, result);
	image__close(image);
	binary__exit(&new);
	return err;
}

int binary__open(const struct binary *binary, struct image **image, struct diag *diag)
{
	int err = binary->path[0] == '/' ? image__open(image, binary->path, diag) : -EIO;

	if (err == -ENOMEM)
		return err;
	if (!err && binary->on_disk && !build_id__cmp(&binary->build_id, &(*image)->build_id))
		return 0;
	if (!err) {
		image__close(*image);
		*image = NULL;
	}
	return diag__fail(diag, EUNUSABLE,
			  "%s %s; name a copy of the recorded build (ID %s) with -x", binary->path,
			  err ? "cannot be read" : "has changed since it was recorded",
			  build_id__text(&binary->build_id).str);
}

static void keep(void *node)
{
}

void binaries__exit(struct binaries *binaries)
{
	tdestroy(binaries->tree, keep);
	vec_for_each(binary, &binaries->list) {
		binary__exit(*binary);
		free(*binary);
	}
	vec__free(&binaries->list);
}
