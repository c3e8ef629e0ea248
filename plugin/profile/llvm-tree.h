/* SPDX-License-Identifier: GPL-2.0-only */
/* The shape of an LLVM sample profile: functions, their lines, and what was inlined there. */
#ifndef PERF_FDO_PROFILE_LLVM_TREE_H
#define PERF_FDO_PROFILE_LLVM_TREE_H

#include "base/vec.h"

struct llvm_site {
	u32 offset; /* in lines, from the function's declaration */
	u32 discriminator;
};

struct llvm_call {
	struct llvm_site site;
	const char *target;
	u64 count;
};

struct llvm_line {
	struct llvm_site site;
	u64 count;
	const struct llvm_call *calls; /* set once the tree is finished */
	size_t nr_calls;
};

/* A function, or an inlined copy of one. Names are not owned. */
struct llvm_node {
	struct llvm_node *parent;
	struct llvm_site site; /* in the parent */
	const char *name;
	u64 total, head;
	vec(struct llvm_line) lines;
	vec(struct llvm_call) calls;
	vec(struct llvm_node *) children;
};

struct llvm_tree {
	struct llvm_node root; /* its children are the functions */
	void *index;
};

/* NULL if memory is short. */
struct llvm_node *llvm_tree__findnew(struct llvm_tree *tree, struct llvm_node *parent,
				     struct llvm_site site, const char *name);

/* A line keeps the largest count it is given; calls add up. */
int llvm_node__add_line(struct llvm_node *node, struct llvm_site site, u64 count);
int llvm_node__add_call(struct llvm_node *node, struct llvm_site site, const char *target,
			u64 count);

/* Adds inlined totals to their callers', and puts all in the order in which it is written. */
void llvm_tree__finish(struct llvm_tree *tree);
void llvm_tree__exit(struct llvm_tree *tree);

#endif
