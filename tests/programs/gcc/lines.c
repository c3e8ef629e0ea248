// SPDX-License-Identifier: GPL-2.0-only
/* Lines whose counts are known: each function is called LAPS times. */
#define noinline __attribute__((noinline))
#define LAPS 6000

volatile unsigned int sink, bound = 64;
unsigned int table[1024];
unsigned int (*volatile hook)(unsigned int);

noinline unsigned int often(unsigned int x)
{
	return sink = x + 1;
}

noinline unsigned int seldom(unsigned int x)
{
	return sink = x + 2;
}

/* clang-format off */
noinline void blocks(unsigned int i)
{
	if (i % 8 == 0) seldom(i);
	sink = 3;
}
/* clang-format on */

noinline void pointer(unsigned int i)
{
	sink = hook(i) + often(i);
}

noinline void unrolled(void)
{
	sink = 0;
	for (unsigned int i = 0; i < 4; i++)
		sink = i;
}

noinline void vectorised(void)
{
	unsigned int nr = bound;

	for (unsigned int i = 0; i < nr; i++)
		table[i] += 3;
}

/* It is cloned for each factor. */
static noinline void cloned(unsigned int factor)
{
	for (unsigned int i = 0; i < 2; i++)
		sink = sink / factor + sink % (factor + 1);
	sink = factor;
}

int main(void)
{
	for (unsigned int i = 0; i < LAPS; i++) {
		hook = i % 4 ? often : seldom;
		blocks(i);
		pointer(i);
		unrolled();
		vectorised();
		if (i % 2)
			cloned(7);
		else
			cloned(11);
	}
	return 0;
}
