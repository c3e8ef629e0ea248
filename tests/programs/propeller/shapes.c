// SPDX-License-Identifier: GPL-2.0-only
/* Functions whose best layout is known. */
#include <stdio.h>

#define noinline __attribute__((noinline))

#ifndef SECTION
#define SECTION ".text.shapes"
#endif

volatile unsigned int sink;

noinline void never(void)
{
	sink = 0;
}

noinline void leaf(void)
{
	sink++;
}

/* The compiler is told the opposite of the truth, twice. */
noinline __attribute__((section(SECTION))) unsigned int misjudged(unsigned int x)
{
	if (__builtin_expect(x == ~0U, 1)) {
		never();
		sink += 3;
	} else {
		sink += x;
		leaf();
	}
	if (__builtin_expect(x != ~1U, 0))
		sink ^= 5;
	return sink;
}

noinline void spin(volatile unsigned int *left)
{
	while (--*left)
		;
}

noinline void twin(void)
{
	sink += 2;
}

void other_twin(void) __attribute__((alias("twin")));

/* The call returns to the start of a block. */
noinline void mostly(unsigned int x)
{
	if (x % 8)
		twin();
	sink += x;
	sink ^= 9;
	sink *= 3;
}

int main(int argc, char **argv)
{
	for (unsigned int i = 0; i < 20000; i++) {
		unsigned int left = 4;

		misjudged(i * argc);
		spin(&left);
		mostly(i);
	}
	printf("%u\n", sink);
	return 0;
}
