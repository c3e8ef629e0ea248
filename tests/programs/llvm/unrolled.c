// SPDX-License-Identifier: GPL-2.0-only
/* A loop that is unrolled four times, and a line with so many blocks that one is number 15. */
#define LAPS 64
#define IF_BIT(n) (bits & 1 << (n) ? (void)sink++ : (void)0)
#define IF_BITS(n) (IF_BIT(n), IF_BIT((n) + 1), IF_BIT((n) + 2))

static volatile unsigned int sink;

__attribute__((noinline)) void loop(void)
{
#pragma clang loop unroll_count(4)
	for (int i = 0; i < LAPS; i++)
		sink += i;
}

__attribute__((noinline)) void crowded(unsigned int bits)
{
	IF_BITS(0), IF_BITS(3), IF_BITS(6);
}

int main(void)
{
	for (unsigned int i = 0; i < 4000; i++) {
		loop();
		crowded(i * 2654435761U >> 7);
	}
	return 0;
}
