// SPDX-License-Identifier: GPL-2.0-only
/* Usage: actions ACTION ROUNDS [PATH]. Each action spins in its own setting. */
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define WORKERS 3
#define PAGE 4096

static long rounds;

/* Takes exactly @count branches, its return included. */
static __attribute__((noinline)) void spin(long count)
{
#ifdef __aarch64__
	__asm__ volatile("1: sub %0, %0, #1; cbnz %0, 1b" : "+r"(count));
#else
	__asm__ volatile("1: dec %0; jnz 1b" : "+r"(count));
#endif
}

static void *worker(void *unused)
{
	prctl(PR_SET_NAME, "worker");
	spin(rounds);
	return unused;
}

static int run_threads(void)
{
	pthread_t threads[WORKERS];

	for (int i = 0; i < WORKERS; i++) {
		if (pthread_create(&threads[i], NULL, worker, NULL))
			return 1;
	}
	for (int i = 0; i < WORKERS; i++)
		pthread_join(threads[i], NULL);
	return 0;
}

/* The first child is killed, so cannot say that it ends. */
static int run_children(void)
{
	for (int i = 0; i < WORKERS; i++) {
		if (fork())
			continue;
		spin(rounds);
		if (!i)
			raise(SIGKILL);
		_exit(0);
	}
	while (wait(NULL) > 0)
		;
	return 0;
}

static int run_library(const char *path)
{
	void *library = dlopen(path, RTLD_NOW);

	if (!library)
		return 1;
	((void (*)(long))dlsym(library, "library_spin"))(rounds);
	return dlclose(library);
}

static int run_generated(void)
{
	/* 1: dec %rdi; jnz 1b; ret */
	static const unsigned char code[] = { 0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3 };
	void *page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (page == MAP_FAILED)
		return 1;
	memcpy(page, code, sizeof(code));
	if (mprotect(page, PAGE, PROT_READ | PROT_EXEC))
		return 1;
	((void (*)(long))page)(rounds);
	return 0;
}

int main(int argc, char **argv)
{
	if (argc < 3)
		return 2;
	rounds = strtol(argv[2], NULL, 10);

	if (!strcmp(argv[1], "threads"))
		return run_threads();
	if (!strcmp(argv[1], "fork"))
		return run_children();
	if (!strcmp(argv[1], "dlopen"))
		return run_library(argv[3]);
	if (!strcmp(argv[1], "generate"))
		return run_generated();
	if (!strcmp(argv[1], "exec"))
		return execl(argv[0], argv[0], "spin", argv[2], NULL);

	if (!strcmp(argv[1], "close"))
		closefrom(0);
	spin(rounds);
	if (!strcmp(argv[1], "kill"))
		raise(SIGKILL);
	return 0;
}
