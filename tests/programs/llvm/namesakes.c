// SPDX-License-Identifier: GPL-2.0-only
/* Two units, UNIT_A and UNIT_B, each with a work() of its own. */
static volatile unsigned int sink;

void other(void);

#ifdef UNIT_A
static void work(void)
{
	for (int i = 0; i < 50; i++)
		sink++;
}

int main(void)
{
	for (int i = 0; i < 2000; i++) {
		work();
		other();
	}
	return 0;
}
#else
static void work(void)
{
	for (int i = 0; i < 70; i++) {
		if (sink & 4)
			sink += 3;
		sink *= 5;
	}
}

void other(void)
{
	work();
}
#endif
