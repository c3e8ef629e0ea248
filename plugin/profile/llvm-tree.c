// SPDX-License-Identifier: GPL-2.0-only
#include "profile/llvm-tree.h"

#define NR_UNINDEXED 4

typedef int (*item_cmp)(const struct llvm_item *a, const struct llvm_item *b);

static int cmp_sites(const struct llvm_item *a, const struct llvm_item *b)
{
	return cmp(a->site.offset, b->site.offset) ?:
		cmp(a->site.discriminator, b->site.discriminator);
}

static int cmp_sites_then_names(const struct llvm_item *a, const struct llvm_item *b)
{
	return cmp_sites(a, b) ?: cmp(a->name->rank, b->name->rank);
}

static int cmp_hottest_first(const struct llvm_item *a, const struct llvm_item *b)
{
	return cmp(b->count, a->count) ?: cmp(a->name->rank, b->name->rank);
}

static bool llvm_item__equals(const void *left, const void *right)
{
	const struct llvm_item *a = left, *b = right;

	return a->owner == b->owner && a->name == b->name && !cmp_sites(a, b);
}

static void **llvm_tree__slot(struct llvm_tree *tree, const struct llvm_item *key)
{
	u64 site = (u64)key->site.offset << 32 | key->site.discriminator;
	u64 hash = hash_word(hash_word(hash_word(0, (uintptr_t)key->owner), site),
			     (uintptr_t)key->name);

	return table__slot(&tree->index, hash, key, llvm_item__equals);
}

static void *llvm_tree__add(struct llvm_tree *tree, struct llvm_item **link, struct llvm_item key,
			    size_t size)
{
	void *item = arena__alloc(&tree->arena, size);

	if (!item)
		return NULL;
	if (key.name && !key.name->rank) {
		if (vec__push(&tree->names, key.name))
			return NULL;
		key.name->rank = tree->names.nr;
	}
	key.next = *link;
	*link = memcpy(item, &key, sizeof(key));
	return item;
}

/* Most lists are short and in the cache, so only what lies past their first items is indexed. */
static void *llvm_tree__findnew(struct llvm_tree *tree, struct llvm_item **link,
				struct llvm_item key, size_t size)
{
	void **slot;

	for (int i = 0; i < NR_UNINDEXED; i++, link = &(*link)->next) {
		if (!*link)
			return llvm_tree__add(tree, link, key, size);
		if (llvm_item__equals(*link, &key))
			return *link;
	}

	slot = llvm_tree__slot(tree, &key);
	if (slot && !*slot)
		*slot = llvm_tree__add(tree, link, key, size);
	return slot ? *slot : NULL;
}

struct llvm_function *llvm_tree__function(struct llvm_tree *tree, struct llvm_function *owner,
					  struct llvm_site site, struct name *name)
{
	struct llvm_item key = { .owner = owner, .site = site, .name = name };

	return owner ?
		llvm_tree__findnew(tree, &owner->inlined, key, sizeof(struct llvm_function)) :
		NULL;
}

struct llvm_line *llvm_tree__line(struct llvm_tree *tree, struct llvm_function *owner,
				  struct llvm_site site)
{
	struct llvm_item key = { .owner = owner, .site = site };

	return owner ? llvm_tree__findnew(tree, &owner->lines, key, sizeof(struct llvm_line)) :
		       NULL;
}

struct llvm_item *llvm_tree__call(struct llvm_tree *tree, struct llvm_line *owner,
				  struct name *target)
{
	struct llvm_item key = { .owner = owner, .name = target };

	return owner ? llvm_tree__findnew(tree, &owner->calls, key, sizeof(key)) : NULL;
}

size_t llvm_list_length(const struct llvm_item *list)
{
	size_t nr = 0;

	for (; list; list = list->next)
		nr++;
	return nr;
}

/* Takes @nr items, at least one, off @list and returns them sorted. */
static struct llvm_item *merge_sort(struct llvm_item **list, size_t nr, item_cmp compare)
{
	struct llvm_item *a, *b, *sorted = *list, **tail = &sorted;

	if (nr == 1) {
		*list = sorted->next;
		sorted->next = NULL;
		return sorted;
	}
	a = merge_sort(list, nr / 2, compare);
	b = merge_sort(list, nr - nr / 2, compare);
	while (a && b) {
		struct llvm_item **first = compare(a, b) <= 0 ? &a : &b;

		*tail = *first;
		tail = &(*first)->next;
		*first = *tail;
	}
	*tail = a ?: b;
	return sorted;
}

static void sort_list(struct llvm_item **list, item_cmp compare)
{
	if (*list && (*list)->next)
		*list = merge_sort(list, llvm_list_length(*list), compare);
}

static void llvm_line__finish(struct llvm_line *line, bool inlined)
{
	u64 calls = 0;

	sort_list(&line->calls, cmp_hottest_first);
	llvm_for_each(struct llvm_item, call, line->calls)
		calls += call->count;
	/* A line ran at least as often as it called, but LLVM's tools leave inlined ones be. */
	if (!inlined)
		line->item.count = max(line->item.count, calls);
}

static void llvm_function__finish(struct llvm_function *function, int depth)
{
	sort_list(&function->lines, cmp_sites);
	llvm_for_each(struct llvm_line, line, function->lines)
		llvm_line__finish(line, depth > 1);

	llvm_for_each(struct llvm_function, inlined, function->inlined) {
		llvm_function__finish(inlined, depth + 1);
		function->item.count += inlined->item.count;
	}
	sort_list(&function->inlined, depth ? cmp_sites_then_names : cmp_hottest_first);
}

static int cmp_names(const void *a, const void *b)
{
	return strcmp((*(struct name *const *)a)->str, (*(struct name *const *)b)->str);
}

void llvm_tree__finish(struct llvm_tree *tree)
{
	table__exit(&tree->index);
	vec__sort(&tree->names, cmp_names);
	for (size_t i = 0; i < tree->names.nr; i++)
		tree->names.at[i]->rank = i + 1;
	llvm_function__finish(&tree->root, 0);
}

void llvm_tree__exit(struct llvm_tree *tree)
{
	table__exit(&tree->index);
	arena__exit(&tree->arena);
	vec__free(&tree->names);
}
