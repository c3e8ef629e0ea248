// SPDX-License-Identifier: GPL-2.0-only
/* Usage: PROGRAM [ROUNDS]. Prints a checksum that depends on ROUNDS alone. */
#include <stdio.h>
#include <stdlib.h>

#include "work.h"

struct account {
	uint32_t balance;
	uint32_t limit;
	uint32_t history[16];
};

static uint32_t rare_events;

void fail(const char *what)
{
	fprintf(stderr, "self-check failed: %s\n", what);
	exit(1);
}

noinline uint32_t note_rare(uint32_t value)
{
	rare_events++;
	return mix(value, rare_events);
}

/* data.c has another step(): AutoFDO merges the two, and BOLT numbers them. */
static noinline uint32_t step(uint32_t value)
{
	if (value % 16 == 0)
		return value / 16 + rare_events % 7;
	return value * 3 + 1;
}

/* Reads two fields only, so gcc passes them by value in an .isra clone. */
static noinline uint32_t headroom(const struct account *account)
{
	if (account->balance > account->limit)
		return 0;
	return account->limit - account->balance;
}

/* Every caller passes the same @rounds, so gcc makes a .constprop clone. */
static noinline uint32_t scramble(uint32_t value, unsigned int rounds)
{
	for (unsigned int i = 0; i < rounds; i++)
		value = value & 7 ? mix(value, i) : step(value);
	return value;
}

/* A cheap test before a long tail: gcc inlines the test and leaves a .part clone. */
static uint32_t settle(struct account *account, uint32_t amount)
{
	uint32_t sum = 0;

	if (amount % 8)
		return amount;
	for (unsigned int i = 0; i < 15; i++) {
		account->history[i] = account->history[i + 1];
		sum = mix(sum, account->history[i]);
	}
	account->history[15] = scramble(amount, 5);
	account->balance = scramble(sum, 5) % 1100;
	return mix(step(sum), step(amount));
}

static noinline uint32_t run_accounts(uint32_t seed)
{
	struct account account = { .limit = 1000 + seed % 50 };
	uint32_t sum = 0;

	for (unsigned int i = 0; i < 200; i++) {
		uint32_t amount = next_random(&seed);

		/* The call to a cold function moves this arm to a .cold fragment. */
		if (amount % 61 == 0)
			sum = settle(&account, note_rare(sum));
		sum += settle(&account, amount);
		if (!headroom(&account))
			sum ^= settle(&account, sum);
	}
	return sum;
}

static uint32_t (*const parts[])(uint32_t seed) = {
	run_accounts, run_machine, run_lexer, run_tree, run_sort, run_vectors,
};

int main(int argc, char **argv)
{
	unsigned long rounds = argc > 1 ? strtoul(argv[1], NULL, 10) : 100;
	uint32_t sum = 1;

	for (unsigned long round = 0; round < rounds; round++)
		for (size_t i = 0; i < sizeof(parts) / sizeof(parts[0]); i++)
			sum = mix(sum, parts[i](sum + (uint32_t)round));
	printf("checksum %08x\n", sum);
	return 0;
}
