// SPDX-License-Identifier: GPL-2.0-only
/*
 * A load to attach to. Two threads say that they are ready, and compute until they have had the
 * milliseconds of CPU time that the argument gives.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <time.h>

#define noinline __attribute__((__noinline__))

static volatile unsigned long sink;
static pthread_barrier_t ready;
static long milliseconds;

static noinline void inner(void)
{
	for (int i = 0; i < 500000; i++)
		sink += i;
}

static noinline void outer(void)
{
	while (clock() / (CLOCKS_PER_SEC / 1000) < milliseconds)
		inner();
}

static noinline void *assist(void *unused)
{
	prctl(PR_SET_NAME, "assistant");
	pthread_barrier_wait(&ready);
	outer();
	return unused;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	if (argc < 2)
		return 1;
	milliseconds = strtol(argv[1], NULL, 10);
	pthread_barrier_init(&ready, NULL, 2);
	if (pthread_create(&thread, NULL, assist, NULL))
		return 1;
	pthread_barrier_wait(&ready);
	inner();
	puts("ready");
	fflush(stdout);
	outer();
	return pthread_join(thread, NULL);
}
