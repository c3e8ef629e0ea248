// SPDX-License-Identifier: GPL-2.0-only
/* Calls, through the PLT, an exported alias of one of its own local functions. */

static int total;

static void step_inside(void)
{
	/* BOLT takes the prefix for the last instruction of this block. */
	if (total & 1)
		__atomic_add_fetch(&total, 2, __ATOMIC_SEQ_CST);
	total++;
}

void step(void) __attribute__((alias("step_inside")));

int walk(int nr)
{
	while (nr--)
		step();
	return total;
}
