// SPDX-License-Identifier: GPL-2.0-only
/* A function with calls in several blocks, each of which gets a section of its own. */
static volatile unsigned int sink;

__attribute__((noinline)) void complain(unsigned int number)
{
	sink = number;
}

__attribute__((noinline)) void work(unsigned int number)
{
	if (number % 7 == 0) {
		complain(number);
		if (sink & 8)
			complain(sink + 2);
		sink *= 3;
		complain(sink);
	}
	sink++;
}

int main(void)
{
	for (unsigned int i = 0; i < 100000; i++)
		work(i);
	return 0;
}
