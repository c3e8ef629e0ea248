/* SPDX-License-Identifier: GPL-2.0-only */
/* libperf-fdo on the running machine: what it can record, and recording it. */
#ifndef PERF_FDO_LIVE_H
#define PERF_FDO_LIVE_H

#include <signal.h>

#include "perf-fdo.h"

#ifdef __cplusplus
extern "C" {
#endif

#define PERF_FDO_MAX_ARGS 4096

enum perf_fdo_probe_flags {
	/* For the kernel's code on all CPUs, not for a command's user code. */
	PERF_FDO_PROBE_KERNEL = 1 << 0,
	/* It is PERF_FDO_UNUSABLE if only plain samples work. */
	PERF_FDO_PROBE_NEED_BRANCHES = 1 << 1,
};

struct perf_fdo_probe_opts {
	size_t sz; /* sizeof(struct perf_fdo_probe_opts); zero fields are defaults */
	uint64_t flags;
	const char *cpus; /* such as "0,4-7"; all by default */
	const char *group; /* events to count together, as for perf's -e */

	/* Room for PERF_FDO_MAX_ARGS bytes, or NULL. Gets the arguments for perf record, or "". */
	char *args;
};

/*
 * Takes the place of steps 2 to 4: tries events on the calling thread, which it binds to a CPU for
 * a moment, and writes what works as the session's reports. It is PERF_FDO_UNUSABLE if nothing can
 * be recorded or, given a group, if that does not count. @opts may be NULL.
 */
PERF_FDO_API enum perf_fdo_status perf_fdo__probe(struct perf_fdo *fdo,
						  const struct perf_fdo_probe_opts *opts);

enum perf_fdo_record_flags {
	/* Branch stacks even if only folded stacks are written, which go better by time. */
	PERF_FDO_RECORD_BRANCHES = 1 << 0,
	PERF_FDO_RECORD_CALLCHAINS = 1 << 1, /* by frame pointers */
	PERF_FDO_RECORD_DEFER = 1 << 2, /* their user part, until the thread leaves the kernel */
	PERF_FDO_RECORD_ALL_PROCESSES = 1 << 3,
	/* With neither, branch stacks are of user code, and plain samples of all that is allowed.
	 */
	PERF_FDO_RECORD_USER = 1 << 4,
	PERF_FDO_RECORD_KERNEL = 1 << 5,
};

struct perf_fdo_record_opts {
	size_t sz; /* sizeof(struct perf_fdo_record_opts); zero fields are defaults */
	uint64_t flags;

	/* Ends in NULL. With @pids or all processes, it only sets how long to record. */
	char *const *command;
	const char *pids; /* such as "12,34" */
	const char *cpus; /* such as "0,4-7" */

	const char *events; /* as for perf's -e; by default the best that works */
	uint64_t period, frequency; /* at most one of them */
	uint32_t pages; /* of each CPU's buffer: a power of two */
	uint32_t max_stack; /* frames in a callchain */

	const char *emulator; /* the path of perf-fdo-emulate, to record with that */

	/*
	 * A signal handler sets this to end the recording. A command that does not end within a
	 * second gets SIGTERM.
	 */
	const volatile sig_atomic_t *stop;

	/* Gets the command's exit status, or 128 and its signal. */
	int *command_status;
};

/*
 * Takes the place of perf_fdo__read(): records until the command or the processes end. Meanwhile
 * one more thread runs, and the limit of open files is raised if it must be. If an output of the
 * session is "-", the command's standard output goes to standard error.
 */
PERF_FDO_API enum perf_fdo_status perf_fdo__record(struct perf_fdo *fdo,
						   const struct perf_fdo_record_opts *opts);

#ifdef __cplusplus
}
#endif

#endif
