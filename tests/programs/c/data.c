// SPDX-License-Identifier: GPL-2.0-only
/* Recursion, callbacks from libc, and loops that get unrolled or vectorised. */
#include <stdlib.h>

#include "work.h"

#define TREE_SIZE 48
#define SORT_SIZE 40
#define VECTOR_SIZE 512

struct node {
	struct node *left, *right;
	uint32_t key;
};

/* Shares its name with a function in main.c. */
static noinline uint32_t step(uint32_t value)
{
	while (value > 5000)
		value /= 9;
	return value;
}

static void insert(struct node **link, struct node *node)
{
	while (*link)
		link = node->key < (*link)->key ? &(*link)->left : &(*link)->right;
	*link = node;
}

static uint32_t walk(const struct node *node, uint32_t *previous)
{
	uint32_t sum;

	if (!node)
		return 1;
	sum = walk(node->left, previous);
	check(*previous <= node->key, "tree is ordered");
	*previous = node->key;
	return mix(sum, node->key) + walk(node->right, previous);
}

static void release(struct node *node)
{
	if (!node)
		return;
	release(node->left);
	release(node->right);
	free(node);
}

uint32_t run_tree(uint32_t seed)
{
	struct node *root = NULL;
	uint32_t previous = 0, sum;

	for (size_t i = 0; i < TREE_SIZE; i++) {
		struct node *node = calloc(1, sizeof(*node));

		if (!node)
			fail("memory for a node");
		node->key = step(next_random(&seed));
		insert(&root, node);
	}
	sum = walk(root, &previous);
	release(root);
	return sum;
}

static int compare_keys(const void *left, const void *right)
{
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;

	if (a == b)
		return 0;
	return a < b ? -1 : 1;
}

uint32_t run_sort(uint32_t seed)
{
	uint32_t keys[SORT_SIZE], sum = 0;

	for (size_t i = 0; i < SORT_SIZE; i++)
		keys[i] = next_random(&seed) % 500;
	qsort(keys, SORT_SIZE, sizeof(keys[0]), compare_keys);
	for (size_t i = 1; i < SORT_SIZE; i++) {
		check(keys[i - 1] <= keys[i], "keys are sorted");
		sum = mix(sum, keys[i]);
	}
	return sum;
}

static noinline uint32_t dot(const uint32_t *a, const uint32_t *b, size_t size)
{
	uint32_t sum = 0;

	for (size_t i = 0; i < size; i++)
		sum += a[i] * b[i];
	return sum;
}

static noinline void add_to(uint32_t *restrict to, const uint32_t *restrict from, size_t size)
{
	for (size_t i = 0; i < size; i++)
		to[i] += from[i];
}

/* Each step needs the one before, so this loop unrolls but cannot be vectorised. */
static noinline uint32_t horner(const uint32_t *terms, size_t size)
{
	uint32_t sum = 0;

#pragma GCC unroll 4
	for (size_t i = 0; i < size; i++)
		sum = sum * 31 + terms[i];
	return sum;
}

uint32_t run_vectors(uint32_t seed)
{
	static uint32_t a[VECTOR_SIZE], b[VECTOR_SIZE];
	/* A varying size makes the remainder loops run too. */
	size_t size = VECTOR_SIZE - seed % 23;
	uint32_t expected;

	for (uint32_t i = 0; i < size; i++) {
		a[i] = seed + i * 7;
		b[i] = seed ^ i;
	}
	expected = dot(a, b, size) + dot(b, b, size);
	add_to(a, b, size);
	check(dot(a, b, size) == expected, "dot product is linear");
	return mix(expected, horner(a, size));
}
