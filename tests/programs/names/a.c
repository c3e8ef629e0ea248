// SPDX-License-Identifier: GPL-2.0-only
/* Functions that compilers rename, split or cannot tell apart, beside bytes that are no code. */
#include <stdio.h>

#define noinline __attribute__((noinline))

unsigned int other(unsigned int x);

__asm__(".pushsection .text\n"
	".type rubbish, @function\n"
	"rubbish: .fill 37, 1, 0x06\n"
	".byte 0xe8\n"
	".size rubbish, . - rubbish\n"
	".popsection");

static noinline unsigned int work(unsigned int x)
{
	return x * 2654435761U >> 3;
}

static noinline unsigned int scaled(const unsigned int *x, unsigned int factor)
{
	return *x * factor + 1;
}

static noinline __attribute__((cold)) void complain(unsigned int x)
{
	if (x == 1)
		puts("odd");
}

noinline unsigned int split(unsigned int x)
{
	if (x % 16 == 0) {
		complain(x);
		return work(x + 7) + 3;
	}
	return x + 1;
}

int main(int argc, char **argv)
{
	unsigned int sum = argc;

	for (unsigned int i = 0; i < 20000; i++) {
		sum += work(sum) + split(i);
		sum += scaled(&sum, 5);
	}
	printf("%u\n", argc > 1 ? other(sum) : sum);
	return 0;
}
