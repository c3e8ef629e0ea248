// SPDX-License-Identifier: GPL-2.0-only
/* One of each thing that profiles tell of, in as little code as possible. */
#include <unistd.h>

#define noinline __attribute__((noinline))
#define inlined static inline __attribute__((always_inline))

static volatile unsigned int sink;

noinline __attribute__((cold)) void rare(void)
{
	sink = 0;
}

noinline void leaf(unsigned int x)
{
	sink += x;
}

inlined void inner(unsigned int x)
{
	if (x & 1)
		leaf(x);
}

inlined void outer(unsigned int x)
{
	inner(x);
	inner(x >> 1);
}

static noinline void hop(unsigned int x)
{
	if (x == 1000)
		rare();
	leaf(x + 1);
}

static noinline void recurse(unsigned int x)
{
	if (x)
		recurse(x - 1);
	outer(x);
}

static void (*const volatile handlers[])(unsigned int) = { hop, recurse };

__attribute__((force_align_arg_pointer)) void _start(
	void) /* NOLINT(bugprone-reserved-identifier) */
{
	for (unsigned int i = 0; i < 12; i++)
		handlers[i % 2](i % 3);
	_exit(0);
}
