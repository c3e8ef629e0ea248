/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * How many bytes a function takes without what it inlines. That depends on where it was inlined
 * itself, so this is a tree upside down: under each function lie the callers that have a copy.
 */
#ifndef PERF_FDO_PROFILE_LLVM_SIZES_H
#define PERF_FDO_PROFILE_LLVM_SIZES_H

#include "profile/llvm-builder.h"

/* Measures the functions of the contexts. @sizes must be zeroed. */
int llvm_sizes__measure(struct llvm_tree *sizes, struct llvm_builder *b);

/* That of the copy whose callers are most like those of @context. */
u64 llvm_sizes__of(struct llvm_tree *sizes, const struct llvm_function *context);

#endif
