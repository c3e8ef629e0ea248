/* SPDX-License-Identifier: GPL-2.0-only */
/* How LLVM's text and binary forms become the same weights. */
#ifndef PERF_FDO_COMPARE_READ_LLVM_H
#define PERF_FDO_COMPARE_READ_LLVM_H

#include "compare/weights.h"

#define MAX_INLINE_DEPTH 1000
#define TOO_DEEP "calls are inlined more than 1000 deep"

struct llvm_position {
	u64 offset, discriminator;
};

static inline u64 llvm_key(u64 outer, struct llvm_position position)
{
	return hash_word(hash_word(outer, position.offset), position.discriminator);
}

/* A calling context and a nest of inlined calls get one key. @call is 0 for the outermost. */
static inline u64 llvm_callee_key(u64 call, const struct profiled *callee)
{
	return hash_word(call, callee->id);
}

static inline int llvm__add_line(struct weights *weights, const struct instance *instance,
				 struct llvm_position position, u64 count)
{
	return weights__add_site(weights, instance, llvm_key(instance->key, position), count);
}

/* Calls weigh nothing, since their lines have counts already. */
static inline int llvm__add_call(struct weights *weights, const struct instance *caller,
				 struct llvm_position position, struct profiled *callee)
{
	struct transfer call = { TRANSFER_CALL, caller, .from_offset = position.offset };

	return weights__instance(weights, callee, NULL, llvm_callee_key(0, callee), &call.to) ?:
		weights__add_transfer(weights, &call);
}

static inline int llvm__add_inlined(struct weights *weights, const struct instance *caller,
				    struct llvm_position position, struct profiled *callee,
				    const struct instance **inlined)
{
	u64 key = llvm_callee_key(llvm_key(caller->key, position), callee);

	return llvm__add_call(weights, caller, position, callee) ?:
		weights__instance(weights, callee, caller, key, inlined);
}

#endif
