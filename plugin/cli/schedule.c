// SPDX-License-Identifier: GPL-2.0-only
/* When the counts are written: at intervals, on SIGUSR2, and before SIGTERM takes effect. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/cli.h"

/* After SIGTERM. The library needs a second, unless the reader downstream holds it up. */
#define MAX_STOP_SECONDS 5

static volatile sig_atomic_t is_requested, should_stop;

static int parse_interval(const char *text, uint64_t *msec)
{
	static const struct {
		const char *name;
		double msec;
	} units[] = {
		{ "", 1e3 },   { "ms", 1 },	{ "s", 1e3 },
		{ "m", 60e3 }, { "h", 3600e3 }, { "d", 86400e3 },
	};
	char *unit;
	double number = strtod(text, &unit);

	for (size_t i = 0; i < sizeof(units) / sizeof(*units); i++) {
		double wanted = number * units[i].msec + 0.5;

		if (!strcmp(unit, units[i].name) && unit == text + strspn(text, "0123456789.") &&
		    wanted >= 1 && wanted < (double)INT64_MAX) {
			*msec = (uint64_t)wanted;
			return 0;
		}
	}
	return usage_error("--interval takes a time such as 500ms, 30s, 5m, 1h or 1d, not '%s'",
			   text);
}

int args__schedule_counts(struct perf_fdo *fdo, const struct args *args)
{
	struct perf_fdo_schedule schedule = {
		.sz = sizeof(schedule),
		.flags = args->rotates ? PERF_FDO_SCHEDULE_ROTATE : 0,
		.request = &is_requested,
		.stop = &should_stop,
	};
	int status = args->interval ? parse_interval(args->interval, &schedule.interval_ms) : 0;

	if (status || !(args->counts || args->interval || args->rotates))
		return status;
	return perf_fdo__schedule_counts(fdo, &schedule);
}

static void handle(int signo, void (*handler)(int signo))
{
	sigaction(signo, &(struct sigaction){ .sa_handler = handler, .sa_flags = SA_RESTART },
		  NULL);
}

static void on_request(int signo)
{
	is_requested = 1;
}

void save_on_request(void)
{
	handle(SIGUSR2, on_request);
}

static void terminate(int signo)
{
	handle(SIGTERM, SIG_DFL);
	raise(SIGTERM);
}

static void on_termination(int signo)
{
	/* Another signal must not put the end off. */
	alarm(alarm(0) ?: MAX_STOP_SECONDS);
	is_requested = should_stop = 1;
}

void defer_termination(void)
{
	handle(SIGALRM, terminate);
	handle(SIGTERM, on_termination);
}

void reading_has_ended(void)
{
	if (should_stop)
		alarm(0);
}

void terminate_if_deferred(void)
{
	if (should_stop)
		terminate(SIGTERM);
}
