// SPDX-License-Identifier: GPL-2.0-only
#include <search.h>

#include "profile/llvm-tree.h"

static int llvm_site__cmp(const void *left, const void *right)
{
	const struct llvm_site *a = left, *b = right;

	return cmp(a->offset, b->offset) ?: cmp(a->discriminator, b->discriminator);
}

static int llvm_node__cmp(const void *left, const void *right)
{
	const struct llvm_node *a = left, *b = right;

	return cmp((uintptr_t)a->parent, (uintptr_t)b->parent) ?:
		       llvm_site__cmp(&a->site, &b->site)      ?:
								 strcmp(a->name, b->name);
}

struct llvm_node *llvm_tree__findnew(struct llvm_tree *tree, struct llvm_node *parent,
				     struct llvm_site site, const char *name)
{
	struct llvm_node key = { parent, site, name }, **found, *node;

	found = tfind(&key, &tree->index, llvm_node__cmp);
	if (found)
		return *found;

	node = malloc(sizeof(*node));
	if (!node)
		return NULL;
	*node = key;
	if (!tsearch(node, &tree->index, llvm_node__cmp)) {
		free(node);
		return NULL;
	}
	return vec__push(&parent->children, node) ? NULL : node;
}

static void llvm_line__merge(void *into, const void *from)
{
	struct llvm_line *line = into;

	line->count = max(line->count, ((const struct llvm_line *)from)->count);
}

int llvm_node__add_line(struct llvm_node *node, struct llvm_site site, u64 count)
{
	if (!node->lines.nr || llvm_site__cmp(&vec__last(&node->lines)->site, &site))
		return vec__push(&node->lines, site, count);
	llvm_line__merge(vec__last(&node->lines), &(struct llvm_line){ .count = count });
	return 0;
}

int llvm_node__add_call(struct llvm_node *node, struct llvm_site site, const char *target,
			u64 count)
{
	return llvm_node__add_line(node, site, 0) ?: vec__push(&node->calls, site, target, count);
}

static int llvm_call__cmp_target(const void *left, const void *right)
{
	const struct llvm_call *a = left, *b = right;

	return llvm_site__cmp(&a->site, &b->site) ?: strcmp(a->target, b->target);
}

static int llvm_call__cmp_count(const void *left, const void *right)
{
	const struct llvm_call *a = left, *b = right;

	return llvm_site__cmp(&a->site, &b->site) ?:
		       cmp(b->count, a->count)	  ?:
						    strcmp(a->target, b->target);
}

static void llvm_call__merge(void *into, const void *from)
{
	((struct llvm_call *)into)->count += ((const struct llvm_call *)from)->count;
}

static void llvm_node__attach_calls(struct llvm_node *node, bool is_function)
{
	size_t next = 0;

	vec__sort(&node->calls, llvm_call__cmp_target);
	vec__fold(&node->calls, llvm_call__cmp_target, llvm_call__merge);
	vec__sort(&node->calls, llvm_call__cmp_count);

	vec_for_each(line, &node->lines) {
		u64 sum = 0;

		for (; next < node->calls.nr &&
		       !llvm_site__cmp(&node->calls.at[next].site, &line->site);
		     next++) {
			if (!line->nr_calls++)
				line->calls = &node->calls.at[next];
			sum += node->calls.at[next].count;
		}
		/* A line ran at least as often as it called, but LLVM's tools leave inlined ones
		 * be. */
		if (is_function)
			line->count = max(line->count, sum);
	}
}

static int cmp_by_site(const void *a, const void *b)
{
	return llvm_node__cmp(*(struct llvm_node *const *)a, *(struct llvm_node *const *)b);
}

static int cmp_by_total(const void *left, const void *right)
{
	const struct llvm_node *a = *(struct llvm_node *const *)left,
			       *b = *(struct llvm_node *const *)right;

	return cmp(b->total, a->total) ?: strcmp(a->name, b->name);
}

static void llvm_node__finish(struct llvm_node *node, int depth)
{
	/* A line begins with its site. */
	vec__sort(&node->lines, llvm_site__cmp);
	vec__fold(&node->lines, llvm_site__cmp, llvm_line__merge);
	llvm_node__attach_calls(node, depth == 1);

	vec_for_each(child, &node->children) {
		llvm_node__finish(*child, depth + 1);
		node->total += (*child)->total;
	}
	vec__sort(&node->children, depth ? cmp_by_site : cmp_by_total);
}

void llvm_tree__finish(struct llvm_tree *tree)
{
	llvm_node__finish(&tree->root, 0);
}

static void llvm_node__delete(void *ptr)
{
	struct llvm_node *node = ptr;

	vec__free(&node->lines);
	vec__free(&node->calls);
	vec__free(&node->children);
	free(node);
}

void llvm_tree__exit(struct llvm_tree *tree)
{
	tdestroy(tree->index, llvm_node__delete);
	vec__free(&tree->root.children);
}
