// SPDX-License-Identifier: GPL-2.0-only
#include "profile/llvm-order.h"

#define NO_VERTEX UINT32_MAX
#define PLACED UINT32_MAX

struct vertex {
	size_t first_edge, next_edge, end_edge;

	/* For Tarjan's search for circles. */
	u32 visit; /* counts from 1, and ends as PLACED */
	u32 lowest, parent;

	/* For the heaviest tree that spans its circle. */
	u32 group, nr_waits;
	bool is_queued;
};

struct circle_edge {
	const struct call_edge *edge;
	size_t number;
};

struct sorter {
	const call_edges *edges;
	struct vertex *vertices;
	bool *spans; /* for each edge */
	u32 *stack, nr_stacked, nr_visits;
	u32 *order, nr_left; /* it fills from the end */
};

static int call_edge__cmp(const void *left, const void *right)
{
	const struct call_edge *a = left, *b = right;

	return cmp(a->caller, b->caller) ?: cmp(a->callee, b->callee);
}

static void call_edge__merge(void *into, const void *from)
{
	((struct call_edge *)into)->weight += ((const struct call_edge *)from)->weight;
}

static int heaviest_first(const void *left, const void *right)
{
	const struct circle_edge *a = left, *b = right;

	return cmp(b->edge->weight, a->edge->weight) ?: cmp(a->number, b->number);
}

static u32 sorter__group_of(struct sorter *s, u32 id)
{
	struct vertex *at = s->vertices;

	while (at[id].group != id)
		id = at[id].group = at[at[id].group].group;
	return id;
}

static void sorter__span(struct sorter *s, const struct call_edge *edge)
{
	u32 a = sorter__group_of(s, edge->caller), b = sorter__group_of(s, edge->callee);

	if (a == b)
		return;
	s->vertices[a].group = b;
	s->vertices[edge->callee].nr_waits++;
	s->spans[edge - s->edges->at] = true;
}

static void sorter__queue(struct sorter *s, u32 id, u32 *queue, u32 *nr_queued)
{
	if (s->vertices[id].nr_waits || s->vertices[id].is_queued)
		return;
	s->vertices[id].is_queued = true;
	queue[(*nr_queued)++] = id;
}

/* The top @nr of the stack call only each other, and what has been placed. */
static int sorter__place_circle(struct sorter *s, u32 nr)
{
	u32 *queue = &s->order[s->nr_left -= nr], *members = &s->stack[s->nr_stacked -= nr];
	const struct call_edge *edges = s->edges->at;
	vec(struct circle_edge) inner = {};
	u32 nr_queued = 0;
	int err = 0;

	for (u32 i = nr; i--;) {
		const struct vertex *vertex = &s->vertices[members[i]];

		for (size_t e = vertex->first_edge; e < vertex->end_edge && !err; e++) {
			if (s->vertices[edges[e].callee].visit != PLACED)
				err = vec__push(&inner, &edges[e], inner.nr);
		}
	}
	vec__sort(&inner, heaviest_first);
	vec_for_each(entry, &inner)
		sorter__span(s, entry->edge);
	vec_for_each(entry, &inner)
		sorter__queue(s, entry->edge->caller, queue, &nr_queued);
	vec__free(&inner);
	sorter__queue(s, members[0], queue, &nr_queued);

	for (u32 i = 0; i < nr_queued; i++) {
		struct vertex *vertex = &s->vertices[queue[i]];

		vertex->visit = PLACED;
		for (size_t e = vertex->first_edge; e < vertex->end_edge; e++) {
			s->vertices[edges[e].callee].nr_waits -= s->spans[e];
			sorter__queue(s, edges[e].callee, queue, &nr_queued);
		}
	}
	return err;
}

static u32 sorter__visit(struct sorter *s, u32 id, u32 parent)
{
	struct vertex *vertex = &s->vertices[id];

	vertex->visit = vertex->lowest = ++s->nr_visits;
	vertex->parent = parent;
	vertex->group = id;
	vertex->next_edge = vertex->first_edge;
	s->stack[s->nr_stacked++] = id;
	return id;
}

static int sorter__leave(struct sorter *s, u32 id)
{
	const struct vertex *vertex = &s->vertices[id];
	u32 nr = 1;

	if (vertex->lowest != vertex->visit) {
		struct vertex *parent = &s->vertices[vertex->parent];

		parent->lowest = min(parent->lowest, vertex->lowest);
		return 0;
	}
	while (s->stack[s->nr_stacked - nr] != id)
		nr++;
	return sorter__place_circle(s, nr);
}

static int sorter__search(struct sorter *s, u32 id)
{
	int err = 0;

	for (sorter__visit(s, id, NO_VERTEX); id != NO_VERTEX && !err;) {
		struct vertex *vertex = &s->vertices[id];
		u32 callee;

		if (vertex->next_edge == vertex->end_edge) {
			err = sorter__leave(s, id);
			id = vertex->parent;
			continue;
		}
		callee = s->edges->at[vertex->next_edge++].callee;
		if (s->vertices[callee].visit)
			vertex->lowest = min(vertex->lowest, s->vertices[callee].visit);
		else
			id = sorter__visit(s, callee, id);
	}
	return err;
}

static void sorter__link(struct sorter *s, call_edges *edges, u64 cold)
{
	size_t kept = 0;

	vec__sort(edges, call_edge__cmp);
	vec__fold(edges, call_edge__cmp, call_edge__merge);
	vec_for_each(edge, edges) {
		struct vertex *caller = &s->vertices[edge->caller];

		if (edge->weight <= cold)
			continue;
		if (!caller->end_edge)
			caller->first_edge = kept;
		edges->at[kept++] = *edge;
		caller->end_edge = kept;
	}
	edges->nr = kept;
}

int order_callers_first(u32 *order, u32 nr, call_edges *edges, u64 cold)
{
	struct sorter s = {
		.edges = edges,
		.vertices = calloc(nr + 1, sizeof(*s.vertices)),
		.spans = calloc(edges->nr + 1, sizeof(*s.spans)),
		.stack = calloc(nr + 1, sizeof(*s.stack)),
		.nr_left = nr,
	};
	int err = s.vertices && s.spans && s.stack ? 0 : -ENOMEM;

	s.order = order;
	if (!err)
		sorter__link(&s, edges, cold);
	for (u32 id = 0; id < nr && !err; id++)
		err = s.vertices[id].visit ? 0 : sorter__search(&s, id);
	free(s.vertices);
	free(s.spans);
	free(s.stack);
	return err;
}
