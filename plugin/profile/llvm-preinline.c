// SPDX-License-Identifier: GPL-2.0-only
/*
 * The pre-inliner decides for the whole program what clang should inline, which clang can only do
 * for one unit at a time. Callers come first. A function gets all its contexts that no caller has
 * inlined, and then inlines its own callees for as long as it may grow.
 *
 * The limits are those of LLVM 22, in bytes, since clang's inliner is tuned to them.
 */
#include "base/guid.h"
#include "profile/llvm-context.h"
#include "profile/llvm-order.h"
#include "profile/llvm-sizes.h"

#define HOTTEST_CUTOFF 100000
#define COLD_CUTOFF 999999
#define MAX_HOTTEST_SIZE 150000
#define INLINED_BEFORE_FACTOR 100
#define MAX_GROWTH_FACTOR 12
#define MIN_BUDGET 100
#define MAX_BUDGET 50000

struct candidate {
	struct llvm_function *callee;
	u64 calls, size, guid;
};

typedef vec(struct llvm_function *) function_list;

struct preinliner {
	struct llvm_tree *tree;
	struct llvm_tree sizes;
	u64 hottest, cold; /* counts */
	function_list *contexts; /* of each name, by its rank less 1 */
	vec(struct candidate) heap;
};

/* What takes no room costs nothing of the budget. */
static bool candidate__precedes(const struct candidate *a, const struct candidate *b)
{
	int order = cmp(!a->size, !b->size) ?: cmp(a->calls, b->calls) ?: cmp(b->size, a->size);

	return (order ?: cmp(a->guid, b->guid)) > 0;
}

static int preinliner__push(struct preinliner *p, struct candidate candidate)
{
	size_t i = p->heap.nr;

	if (vec__reserve(&p->heap, 1))
		return -ENOMEM;
	for (p->heap.nr++; i && candidate__precedes(&candidate, &p->heap.at[(i - 1) / 2]);
	     i = (i - 1) / 2)
		p->heap.at[i] = p->heap.at[(i - 1) / 2];
	p->heap.at[i] = candidate;
	return 0;
}

static struct candidate preinliner__pop(struct preinliner *p)
{
	struct candidate *at = p->heap.at, first = at[0], last = at[--p->heap.nr];
	size_t i = 0;

	for (size_t child = 1; child < p->heap.nr; i = child, child = 2 * i + 1) {
		child += child + 1 < p->heap.nr && candidate__precedes(&at[child + 1], &at[child]);
		if (!candidate__precedes(&at[child], &last))
			break;
		at[i] = at[child];
	}
	at[i] = last;
	return first;
}

static struct llvm_line *line_calling(struct llvm_tree *tree, const struct llvm_function *callee)
{
	return llvm_tree__find_line(tree, llvm_function__caller(callee), callee->item.site);
}

static u64 calls_of(struct llvm_tree *tree, const struct llvm_function *callee)
{
	const struct llvm_item *call =
		llvm_tree__find_call(tree, line_calling(tree, callee), callee->item.name);
	u64 entries = llvm_function__entries(callee);

	return call ? max(call->count, entries) : entries;
}

/* The size that a callee must stay below rises with the number of its calls. */
static u64 preinliner__size_limit(const struct preinliner *p, const struct candidate *candidate)
{
	double heat = 1;
	u64 limit;

	if (candidate->calls <= p->cold)
		return 0;
	if (candidate->calls < p->hottest)
		heat = (double)(candidate->calls - p->cold) / (double)(p->hottest - p->cold);
	limit = (u64)(MAX_HOTTEST_SIZE * heat) + 1;
	return candidate->callee->attributes & LLVM_WAS_INLINED ? limit * INLINED_BEFORE_FACTOR :
								  limit;
}

static int preinliner__consider_callees(struct preinliner *p, const struct llvm_function *caller)
{
	llvm_for_each(struct llvm_function, callee, caller->inlined) {
		const char *name = callee->item.name->str;
		struct candidate candidate = { callee };

		if (!callee->has_counts)
			continue;
		candidate.calls = calls_of(p->tree, callee);
		candidate.size = llvm_sizes__of(&p->sizes, callee);
		if (candidate.size >= preinliner__size_limit(p, &candidate))
			continue;
		candidate.guid = guid_of(name, strlen(name));
		if (preinliner__push(p, candidate))
			return -ENOMEM;
	}
	return 0;
}

static int preinliner__grow(struct preinliner *p, const struct llvm_function *function)
{
	u64 size = llvm_sizes__of(&p->sizes, function);
	u64 budget = min(max(size * MAX_GROWTH_FACTOR, MIN_BUDGET), MAX_BUDGET);
	int err;

	p->heap.nr = 0;
	err = preinliner__consider_callees(p, function);
	while (!err && p->heap.nr && size < budget) {
		struct candidate best = preinliner__pop(p);

		best.callee->attributes |= LLVM_SHOULD_INLINE;
		size += best.size;
		err = preinliner__consider_callees(p, best.callee);
	}
	return err;
}

/* Moving one context of a recursive function can fill another that was passed already. */
static int preinliner__gather(struct preinliner *p, struct llvm_function *base)
{
	for (bool has_moved = true; has_moved;) {
		has_moved = false;
		vec_for_each(context, &p->contexts[base->item.name->rank - 1]) {
			if (*context == base || !(*context)->has_counts ||
			    (*context)->attributes & LLVM_SHOULD_INLINE)
				continue;
			if (llvm_tree__move(p->tree, base, *context))
				return -ENOMEM;
			has_moved = true;
		}
	}
	return 0;
}

static int preinliner__decide(struct preinliner *p, struct name *name)
{
	struct llvm_function *base =
		llvm_tree__function(p->tree, &p->tree->root, (struct llvm_site){}, name);

	if (!base || preinliner__gather(p, base))
		return -ENOMEM;
	return base->has_counts ? preinliner__grow(p, base) : 0;
}

static int preinliner__survey(struct preinliner *p, call_edges *edges)
{
	for (struct llvm_function *callee = &p->tree->root;
	     (callee = llvm_function__next(callee));) {
		const struct llvm_function *caller = llvm_function__caller(callee);
		u32 id = callee->item.name->rank - 1;

		if (vec__push(&p->contexts[id], callee))
			return -ENOMEM;
		if (caller->has_counts && callee->has_counts &&
		    vec__push(edges, caller->item.name->rank - 1, id, calls_of(p->tree, callee)))
			return -ENOMEM;
	}
	return 0;
}

static int preinliner__decide_all(struct preinliner *p)
{
	size_t nr = p->tree->names.nr;
	u32 *order = calloc(nr + 1, sizeof(*order));
	call_edges edges = {};
	int err = -ENOMEM;

	llvm_tree__rank_names(p->tree);
	p->contexts = calloc(nr + 1, sizeof(*p->contexts));
	if (order && p->contexts)
		err = preinliner__survey(p, &edges) ?:
						      order_callers_first(order, nr, &edges, p->cold);
	for (size_t i = 0; i < nr && !err; i++)
		err = preinliner__decide(p, p->tree->names.at[order[i]]);

	for (size_t i = 0; p->contexts && i < nr; i++)
		vec__free(&p->contexts[i]);
	free(p->contexts);
	vec__free(&edges);
	free(order);
	return err;
}

/* What is inlined is no longer called, and its own counts take the place of the call's. */
static void drop_call(struct llvm_tree *tree, const struct llvm_function *callee)
{
	struct llvm_function *caller = llvm_function__caller(callee);
	struct llvm_line *line = line_calling(tree, callee);
	struct llvm_item *call = llvm_tree__find_call(tree, line, callee->item.name);

	if (call) {
		u64 count = min(call->count, line->item.count);

		line->item.count -= count;
		caller->item.count -= min(count, caller->item.count);
		llvm_item__discard(call);
	}
	if (line && !line->item.count)
		llvm_item__discard(&line->item);
}

static void nest(struct llvm_tree *tree, struct llvm_function *caller)
{
	llvm_for_each(struct llvm_function, callee, caller->inlined) {
		if (!callee->has_counts) {
			llvm_item__discard(&callee->item);
			continue;
		}
		drop_call(tree, callee);
		nest(tree, callee);
	}
}

static int preinliner__find_bounds(struct preinliner *p, const struct llvm_profile *profile)
{
	struct cutoff cutoff = {};
	struct summary summary;
	int err = llvm_profile__summarise(profile, &summary);

	summary__advance(&summary, &cutoff, HOTTEST_CUTOFF);
	p->hottest = cutoff.count;
	summary__advance(&summary, &cutoff, COLD_CUTOFF);
	p->cold = cutoff.count;
	summary__exit(&summary);
	return err;
}

int llvm_builder__preinline(struct llvm_builder *b)
{
	struct preinliner p = { b->tree };
	int err = preinliner__find_bounds(&p, b->profile);

	err = err ?: llvm_sizes__measure(&p.sizes, b) ?: preinliner__decide_all(&p);
	if (!err)
		nest(b->tree, &b->tree->root);
	b->profile->nesting = LLVM_PREINLINED;
	llvm_tree__exit(&p.sizes);
	vec__free(&p.heap);
	return err;
}
