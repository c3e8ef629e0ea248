/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The shape of an LLVM sample profile: functions, their lines, and what was inlined there.
 * C++ gives it hundreds of thousands of small parts, so they come from an arena, in lists.
 */
#ifndef PERF_FDO_PROFILE_LLVM_TREE_H
#define PERF_FDO_PROFILE_LLVM_TREE_H

#include "binary/die.h"

struct llvm_site {
	u32 offset; /* in lines, from the function's declaration */
	u32 discriminator;
};

/* A call target of a line, and the first member of lines and functions. */
struct llvm_item {
	struct llvm_item *next;
	const void *owner;
	struct llvm_site site; /* zero for calls and functions that are not inlined */
	struct name *name; /* NULL for lines */
	u64 count;
};

struct llvm_line {
	struct llvm_item item;
	struct llvm_item *calls;
};

/* A function, or an inlined copy of one. Its count is its total. */
struct llvm_function {
	struct llvm_item item;
	struct llvm_item *lines, *inlined;
	u64 head;
};

struct llvm_tree {
	struct llvm_function root; /* all functions are listed as inlined here */
	vec(struct name *)
		names; /* once finished, those in use, sorted; their ranks count from 1 */
	struct table index;
	struct arena arena;
};

#define llvm_for_each(type, entry, list)                      \
	for (typeof(type) *(entry) = (void *)(list); (entry); \
	     (entry) = (void *)((struct llvm_item *)(entry))->next)

/* Each finds or adds a part of @owner, and returns NULL if that is NULL or memory is short. */
struct llvm_function *llvm_tree__function(struct llvm_tree *tree, struct llvm_function *owner,
					  struct llvm_site site, struct name *name);
struct llvm_line *llvm_tree__line(struct llvm_tree *tree, struct llvm_function *owner,
				  struct llvm_site site);
struct llvm_item *llvm_tree__call(struct llvm_tree *tree, struct llvm_line *owner,
				  struct name *target);

/* Adds inlined totals to their callers', and puts all in the order in which it is written. */
void llvm_tree__finish(struct llvm_tree *tree);
void llvm_tree__exit(struct llvm_tree *tree);

size_t llvm_list_length(const struct llvm_item *list);

#endif
