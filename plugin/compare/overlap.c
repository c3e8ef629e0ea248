// SPDX-License-Identifier: GPL-2.0-only
#include <float.h>

#include "compare/overlap.h"
#include "compare/show.h"

/* A share times both totals. It is exact, so equal profiles overlap by exactly 1. */
typedef unsigned __int128 scaled;

struct comparison {
	struct overlap *overlap;
	const struct weights *a, *b;
	scaled whole;
	scaled *gaps[NR_SIDES]; /* for each function, between the shares of its sites */
};

/* Rounding must not let profiles that differ pass for equal. */
static double ratio(scaled part, scaled whole)
{
	return part == whole ? 1 : min((double)part / (double)whole, 1 - DBL_EPSILON);
}

static scaled comparison__common(const struct comparison *c, const u64 *weights)
{
	return min((scaled)weights[0] * c->b->total, (scaled)weights[1] * c->a->total);
}

static scaled comparison__gap(const struct comparison *c, const u64 *weights)
{
	scaled larger = max((scaled)weights[0] * c->b->total, (scaled)weights[1] * c->a->total);

	return larger - comparison__common(c, weights);
}

static void comparison__walk_sites(struct comparison *c)
{
	struct overlap *overlap = c->overlap;
	scaled common = 0, minima = 0, maxima = 0;

	for (size_t i = 0, j = 0; i < c->a->sites.nr || j < c->b->sites.nr;) {
		const struct site *a = i < c->a->sites.nr ? &c->a->sites.at[i] : NULL;
		const struct site *b = j < c->b->sites.nr ? &c->b->sites.at[j] : NULL;
		bool in_a = a && (!b || a->key <= b->key), in_b = b && (!a || b->key <= a->key);
		u64 weights[] = { in_a ? a->weight : 0, in_b ? b->weight : 0 };

		common += comparison__common(c, weights);
		minima += min(weights[0], weights[1]);
		maxima += max(weights[0], weights[1]);
		if (in_a)
			c->gaps[0][a->instance->host->index] += comparison__gap(c, weights);
		else if (in_b)
			c->gaps[1][b->instance->host->index] += comparison__gap(c, weights);
		if (in_a != in_b)
			overlap->only[in_b].in_sites += weights[in_b];
		i += in_a;
		j += in_b;
	}
	overlap->of_sites = ratio(common, c->whole);
	overlap->unscaled = ratio(minima, maxima);
}

static bool difference__precedes(const struct difference *a, const struct difference *b)
{
	if (a->cost != b->cost)
		return a->cost > b->cost;
	return strcmp(a->name ?: "", b->name ?: "") < 0;
}

static void overlap__rank(struct overlap *overlap, const struct difference *difference)
{
	struct difference *list = overlap->differences;
	size_t i = overlap->nr_differences;

	overlap->nr_differing++;
	overlap->nr_differences = min(overlap->nr_differing, MAX_DIFFERENCES);
	for (; i && difference__precedes(difference, &list[i - 1]); i--) {
		if (i < MAX_DIFFERENCES)
			list[i] = list[i - 1];
	}
	if (i < MAX_DIFFERENCES)
		list[i] = *difference;
}

/* Either of the @pair may be NULL. Returns the smaller share. */
static scaled comparison__add_function(struct comparison *c, const struct profiled *const *pair)
{
	struct difference difference = {};
	const u64 *weights = difference.weights;

	for (int side = 0; side < NR_SIDES; side++) {
		if (!pair[side])
			continue;
		difference.id = pair[side]->id;
		difference.name = difference.name ?: pair[side]->name;
		difference.weights[side] = pair[side]->weight;
		difference.cost += (double)c->gaps[side][pair[side]->index];
	}
	for (int side = 0; side < NR_SIDES; side++) {
		if (weights[side] && !weights[!side]) {
			c->overlap->only[side].in_functions += weights[side];
			c->overlap->only[side].nr_functions++;
		}
	}
	/* What one site gains another loses, so each gap is there twice. */
	difference.cost /= 2 * (double)c->whole;
	if (difference.cost > 0)
		overlap__rank(c->overlap, &difference);
	return comparison__common(c, weights);
}

static void comparison__walk_functions(struct comparison *c)
{
	scaled common = 0;

	for (size_t i = 0, j = 0; i < c->a->functions.nr || j < c->b->functions.nr;) {
		const struct profiled *a = i < c->a->functions.nr ? c->a->functions.at[i] : NULL;
		const struct profiled *b = j < c->b->functions.nr ? c->b->functions.at[j] : NULL;
		bool in_a = a && (!b || a->id <= b->id), in_b = b && (!a || b->id <= a->id);
		const struct profiled *pair[] = { in_a ? a : NULL, in_b ? b : NULL };

		common += comparison__add_function(c, pair);
		i += in_a;
		j += in_b;
	}
	c->overlap->of_functions = ratio(common, c->whole);
}

int overlap__measure(struct overlap *overlap, const struct weights *a, const struct weights *b,
		     struct diag *diag)
{
	struct comparison c = { overlap, a, b, (scaled)a->total * b->total };

	if (a->kind != b->kind)
		return diag__fail(diag, EINVAL,
				  "cannot compare %s, %s, with %s, %s; make both in one format",
				  a->path, site_kind__describe(a->kind), b->path,
				  site_kind__describe(b->kind));

	c.gaps[0] = calloc(a->functions.nr + b->functions.nr, sizeof(scaled));
	if (!c.gaps[0])
		return -ENOMEM;
	c.gaps[1] = c.gaps[0] + a->functions.nr;

	*overlap = (struct overlap){ .sides = { a, b } };
	comparison__walk_sites(&c);
	comparison__walk_functions(&c);
	free(c.gaps[0]);
	return 0;
}
