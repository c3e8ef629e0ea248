/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A workload for the profile tests. Each part is shaped to make the compilers emit one kind of
 * control flow, and checks its own result, so that a miscompiled rebuild fails.
 */
#ifndef WORK_H
#define WORK_H

#include <stddef.h>
#include <stdint.h>

#define noinline __attribute__((noinline))

__attribute__((noreturn, cold)) void fail(const char *what);
__attribute__((cold)) uint32_t note_rare(uint32_t value);

uint32_t run_machine(uint32_t seed);
uint32_t run_lexer(uint32_t seed);
uint32_t run_tree(uint32_t seed);
uint32_t run_sort(uint32_t seed);
uint32_t run_vectors(uint32_t seed);

/* mix(), stir() and rotate() nest, so that every unit has deep inline stacks. */
static inline uint32_t rotate(uint32_t value, unsigned int bits)
{
	return value << bits | value >> (32 - bits);
}

static inline uint32_t stir(uint32_t value)
{
	value *= 0x2c1b3c6dU;
	return value ^ rotate(value, 13) >> 3;
}

static inline uint32_t mix(uint32_t sum, uint32_t value)
{
	return stir(rotate(sum, 5) + value);
}

static inline uint32_t next_random(uint32_t *state)
{
	*state = *state * 1664525U + 1013904223U;
	return stir(*state) >> 8;
}

static inline void check(int holds, const char *what)
{
	if (!holds)
		fail(what);
}

#endif /* WORK_H */
