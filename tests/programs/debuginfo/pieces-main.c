// SPDX-License-Identifier: GPL-2.0-only
/* Calls two copies of pieces.c. */
volatile int sink;

int first(int value);
int second(int value);

__attribute__((cold, noinline)) void rare(int value)
{
	sink = value;
}

int main(void)
{
	for (int i = 0; i < 20000; i++)
		sink = first(i) ^ second(i);
	return 0;
}
