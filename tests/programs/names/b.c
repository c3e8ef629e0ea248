// SPDX-License-Identifier: GPL-2.0-only
/* A namesake that never runs. */
static __attribute__((noinline)) unsigned int work(unsigned int x)
{
	return x / 7 + x % 11;
}

unsigned int other(unsigned int x)
{
	return work(x) + 1;
}
