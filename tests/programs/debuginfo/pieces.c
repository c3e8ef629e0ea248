// SPDX-License-Identifier: GPL-2.0-only
/*
 * A function that gcc cuts into a hot and a cold piece, under the name NAME. DEAD adds one that
 * nothing calls, so large that from address 0 it would cover all code of a PIE.
 */
#ifndef NAME
#define NAME work
#endif

extern volatile int sink;
void rare(int value) __attribute__((cold));

int NAME(int value)
{
	if (value % 4 == 0) {
		rare(value);
		sink = 7;
	}
	return value + sink;
}

#ifdef DEAD
void DEAD(void)
{
	__asm__ volatile(".skip 0x10000, 0x90");
}
#endif
