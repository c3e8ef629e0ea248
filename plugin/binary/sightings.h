/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The names under which recordings have mapped one binary. They are sorted, and only the first
 * few are kept, so the set does not depend on the order in which it was filled.
 */
#ifndef PERF_FDO_BINARY_SIGHTINGS_H
#define PERF_FDO_BINARY_SIGHTINGS_H

#include "binary/kernel/places.h"

#define MAX_SIGHTINGS 16

struct sighting {
	char *path; /* as it was recorded */
	struct release release; /* for a kernel or module */
};

typedef vec(struct sighting) sightings;

int sighting__cmp(const void *left, const void *right);

/* Copies the path. */
int sightings__add(sightings *set, const struct sighting *sighting);
void sightings__exit(sightings *set);

#endif
