/* SPDX-License-Identifier: GPL-2.0-only */
/* Turns instruction counts into an LLVM sample profile, by the rules that clang expects. */
#ifndef PERF_FDO_PROFILE_LLVM_H
#define PERF_FDO_PROFILE_LLVM_H

#include "binary/debuginfo.h"
#include "profile/llvm-tree.h"
#include "profile/profile.h"

struct llvm_profile {
	struct llvm_tree tree;
	bool flow_sensitive; /* the kind of its discriminators */
	u64 nr_executed; /* instructions */
	struct checked *checked;
	struct debuginfo *debuginfo; /* holds the names */
};

int llvm_profile__check(const struct image *image);

/* Builds @source->llvm unless it is there. Fails with -EUNUSABLE if it would be empty. */
int llvm_profile__build(struct profile_source *source);
void llvm_profile__delete(struct llvm_profile *profile);

#endif
