// SPDX-License-Identifier: GPL-2.0-only
#include "binary/sightings.h"

int sighting__cmp(const void *left, const void *right)
{
	const struct sighting *a = left, *b = right;

	return strcmp(a->path, b->path) ?: strcmp(a->release.str, b->release.str);
}

int sightings__add(sightings *set, const struct sighting *sighting)
{
	struct sighting copy = { strdup(sighting->path), sighting->release };
	const struct sighting *kept = copy.path ? vec__findnew(set, &copy, sighting__cmp) : NULL;

	if (!kept || kept->path != copy.path)
		free(copy.path);
	if (set->nr > MAX_SIGHTINGS)
		free(set->at[--set->nr].path);
	return kept ? 0 : -ENOMEM;
}

void sightings__exit(sightings *set)
{
	vec_for_each(sighting, set)
		free(sighting->path);
	vec__free(set);
}
