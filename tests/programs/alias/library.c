// SPDX-License-Identifier: GPL-2.0-only
/* Calls, through the PLT, an exported alias of one of its own local functions. */

static int total;

static void step_inside(void)
{
	/* To BOLT, the last instruction of the skipped block starts after the prefix. */
	__asm__("testl $1, %0; jz 1f; lock addl $2, %0; 1: incl %0" : "+m"(total));
}

void step(void) __attribute__((alias("step_inside")));

int walk(int nr)
{
	while (nr--)
		step();
	return total;
}
