// SPDX-License-Identifier: GPL-2.0-only
void library_spin(long rounds);

void library_spin(long rounds)
{
	for (volatile long i = 0; i < rounds; i++)
		;
}
