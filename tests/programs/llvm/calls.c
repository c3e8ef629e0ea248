// SPDX-License-Identifier: GPL-2.0-only
/* Each way to reach spin() that a callchain does not show as it is. */
#include <stdlib.h>

#define noinline __attribute__((noinline))

static volatile unsigned int sink;

noinline void spin(int laps)
{
#pragma clang loop unroll(disable)
	while (laps--)
		sink++;
}

noinline void second_hop(int laps)
{
	sink++;
	spin(laps);
}

noinline void first_hop(int laps)
{
	sink++;
	second_hop(laps);
}

/* Either tail call leads there. */
noinline void either_way(int laps)
{
	if (laps & 1)
		first_hop(laps);
	else
		second_hop(laps);
}

noinline void pong(int depth);

noinline void ping(int depth)
{
	pong(depth);
	sink++;
}

noinline void pong(int depth)
{
	if (depth)
		ping(depth - 1);
	else
		spin(200);
	sink++;
}

int called_back(const void *a, const void *b)
{
	spin(100);
	return *(const int *)a - *(const int *)b;
}

int main(void)
{
	for (int i = 0; i < 200; i++) {
		int pair[] = { i, 7 };

		first_hop(200);
		either_way(200 + i);
		ping(1 + i % 40);
		qsort(pair, 2, sizeof(*pair), called_back);
	}
	return 0;
}
