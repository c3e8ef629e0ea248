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

/* Learns what the disk can tell about a recorded file. Its absence is no error. */
static int binary__look_on_disk(struct binary *binary)
{
	struct image *image;
	struct diag ignored;
	char *resolved;
	int err;

	binary->is_program = binary->path[0] == '/' && !strstr(base_name(binary->path), ".so");
	if (binary->path[0] != '/')
		return 0;
	/* What lies at a deleted file's path is its successor, which only an ID can vouch for. */
	if (ends_with(binary->path, DELETED)) {
		binary->path[strlen(binary->path) - strlen(DELETED)] = '\0';
		if (!build_id__known(&binary->build_id))
			return 0;
	}

	err = image__open(&image, binary->path, &ignored);
	if (err)
		return err == -ENOMEM ? err : 0;
	if (!build_id__known(&binary->build_id))
		binary->build_id = image->build_id;
	binary->on_disk = !build_id__cmp(&binary->build_id, &image->build_id);
	binary->is_program = image->is_program;
	image__close(image);

	resolved = realpath(binary->path, NULL);
	if (resolved) {
		free(binary->path);
		binary->path = resolved;
	}
	return 0;
}

static struct binary *binaries__match_by_name(struct binaries *binaries, const char *path)
{
	for (size_t i = 0; i < binaries->nr_named; i++) {
		struct binary *binary = binaries->list.at[i];

		if (strcmp(base_name(path), base_name(binary->path)) &&
		    strcmp(base_name(path), base_name(binary__name(binary))))
			continue;
		diag__note_at(binaries->diag, FINDING_MATCHED_BY_NAME, "%s for %s",
			      binary__name(binary), path);
		return binary;
	}
	return NULL;
}

int binaries__identify(struct binaries *binaries, const char *path, const struct build_id *recorded,
		       struct binary **result)
{
	struct binary new = { .build_id = *recorded, .path = strdup(path) }, *binary = NULL;
	int err = new.path ? binary__look_on_disk(&new) : -ENOMEM;

	if (!err)
		binary = binaries__find(binaries, &new);
	if (!err && !binary && !new.on_disk && !build_id__known(&new.build_id))
		binary = binaries__match_by_name(binaries, new.path);

	if (!err && !binary) {
		err = binaries__add(binaries, &new, &binary);
	} else if (!err && !binary->on_disk && new.on_disk) {
		char *stale = binary->path;

		binary->path = new.path;
		binary->on_disk = true;
		new.path = stale;
	}
	binary__exit(&new);
	*result = binary;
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
