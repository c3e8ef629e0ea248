// SPDX-License-Identifier: GPL-2.0-only
/*
 * Leaves functions in every way, and each time spins at once, before any other call or return.
 * The test knows the callers of each function that spins.
 */
#include <csetjmp>
#include <csignal>
#include <sys/wait.h>
#include <unistd.h>

#define FUNCTION extern "C" __attribute__((noinline)) void

static volatile int sink;
static std::jmp_buf landing;

static inline __attribute__((always_inline)) void spin()
{
	for (int i = 0; i < 2000; i++)
		sink = i;
}

FUNCTION tail_callee()
{
	spin();
}

static void (*volatile pointer)() = tail_callee;

FUNCTION indirect_tail_caller()
{
	[[clang::musttail]] return pointer();
}

FUNCTION tail_caller()
{
	[[clang::musttail]] return indirect_tail_caller();
}

FUNCTION recurse(int levels, void (*leave)())
{
	if (levels)
		recurse(levels - 1, leave);
	else
		leave();
	sink = levels;
}

FUNCTION after_longjmp()
{
	if (!setjmp(landing))
		recurse(3, [] { std::longjmp(landing, 1); });
	spin();
}

FUNCTION after_throw()
{
	try {
		recurse(3, [] { throw 1; });
	} catch (int) {
		spin();
	}
}

FUNCTION after_signal()
{
	std::signal(SIGUSR1, [](int number) { sink = number; });
	std::raise(SIGUSR1);
	spin();
}

FUNCTION after_fork()
{
	pid_t child = fork();

	spin();
	if (!child)
		_exit(0);
	waitpid(child, nullptr, 0);
}

FUNCTION shallow()
{
	spin();
}

FUNCTION deep()
{
	spin();
}

FUNCTION outer()
{
	tail_caller();
	after_longjmp();
	after_throw();
	after_signal();
	after_fork();
	recurse(200, deep);
	recurse(2, shallow);
	sink = 0;
}

int main()
{
	outer();
	return 0;
}
