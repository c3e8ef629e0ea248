/* SPDX-License-Identifier: GPL-2.0-only */
/* Makes a thread's samples from its true branches, as the chosen processor would. */
#ifndef EMULATOR_SAMPLER_H
#define EMULATOR_SAMPLER_H

#include "entry.h"
#include "shared.h"

/* The latest taken branches that passed the filter. */
struct history {
	uint64_t pushed; /* since it was last empty, less those popped */
	uint64_t overwritten; /* the oldest frames of a call stack, which stay lost */
	struct taken ring[DEPTH_MAX];
};

struct sampler {
	uint64_t random;
	uint32_t cpu; /* of a guest kernel */
	bool holding; /* @record waits for its IP */
	struct record record;
};

/*
 * Samples a thread that has just reached @ip. If the IP is to lie past the stack,
 * holds the sample back and returns how many more taken branches it should wait.
 */
uint64_t sampler__sample(struct sampler *sampler, const struct history *history,
			 struct task_id task, uint64_t ip);
/* Sends the sample that is held back. With @ip zero, it has no skid after all. */
void sampler__release(struct sampler *sampler, uint64_t ip);

#endif /* EMULATOR_SAMPLER_H */
