// SPDX-License-Identifier: GPL-2.0-only
#include "binary/by-id.h"

#define DEBUG_DIR "/usr/lib/debug"

static struct path path_by_id(const char *dir, const char *subdir, const struct build_id *id,
			      const char *suffix, const char *file)
{
	struct build_id_text text = build_id__text(id);
	struct path path = {};

	append(path.str, sizeof(path.str), "%s%s/.build-id/%.2s/%s%s%s", dir, subdir, text.str,
	       text.str + 2, suffix, file);
	return path;
}

/* perf sets that variable for the commands that it runs. */
struct path cached_path(const struct build_id *id, const char *file)
{
	const char *dir = secure_getenv("PERF_BUILDID_DIR");

	return path_by_id(dir ?: secure_getenv("HOME") ?: ".", dir ? "" : "/.debug", id, "/", file);
}

static struct image *open_build(struct path path, const struct build_id *id, struct diag *diag)
{
	struct image *image;

	if (!build_id__known(id) || image__open(&image, path.str, diag))
		return NULL;
	if (!build_id__cmp(&image->build_id, id))
		return image;
	image__close(image);
	return NULL;
}

struct image *image__open_cached(const struct build_id *id, struct diag *diag)
{
	return open_build(cached_path(id, "elf"), id, diag) ?:
		open_build(cached_path(id, "vdso"), id, diag);
}

struct image *image__open_debug_file(const struct build_id *id, struct diag *diag)
{
	return open_build(path_by_id(DEBUG_DIR, "", id, ".debug", ""), id, diag) ?:
		open_build(cached_path(id, "debug"), id, diag);
}
