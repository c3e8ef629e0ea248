/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * libperf-fdo: perf branch recordings in, AutoFDO and BOLT profiles out.
 *
 * A session goes through four steps:
 *
 *   1. say what you want: perf_fdo__add_binary(), perf_fdo__add_profile() and the like
 *   2. perf_fdo__start(), which finds what is wrong with that before any time is spent
 *   3. perf_fdo__read(), once for each recording
 *   4. perf_fdo__finish(), which writes the profiles
 *
 * Sessions share no state, and the library never prints or exits. It tells its host what happened
 * through the log callback. Strings that are passed in are copied. While it reads, a session may
 * run one more thread, which takes no signals and calls no callbacks.
 */
#ifndef PERF_FDO_H
#define PERF_FDO_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PERF_FDO_VERSION "0.1.0"
#define PERF_FDO_API __attribute__((visibility("default")))

struct perf_fdo;

/* These are also the exit statuses of the command. Each failure has been logged as an error. */
enum perf_fdo_status {
	PERF_FDO_OK = 0,
	PERF_FDO_IO_ERROR = 1, /* could not read or write, or ran out of memory */
	PERF_FDO_BAD_USAGE = 2,
	PERF_FDO_UNUSABLE = 3, /* the input gives no usable profile */
};

enum perf_fdo_log_level {
	PERF_FDO_LOG_ERROR,
	PERF_FDO_LOG_WARNING,
	PERF_FDO_LOG_SUMMARY, /* what was read and written */
	PERF_FDO_LOG_DETAIL, /* findings that are normal, and binaries that were skipped */
};

struct perf_fdo_progress {
	uint64_t bytes; /* of this recording so far */
	uint64_t total_bytes; /* 0 for a pipe */
	uint64_t samples; /* of all recordings so far */
};

struct perf_fdo_opts {
	size_t sz; /* sizeof(struct perf_fdo_opts), so that it can grow; zero fields are defaults */
	void *ctx; /* passed to the callbacks */

	/* @message is one line, without a newline or any other control character. */
	void (*log)(void *ctx, enum perf_fdo_log_level level, const char *message);

	/* Called every few hundred kilobytes. */
	void (*progress)(void *ctx, const struct perf_fdo_progress *progress);
};

/* @opts may be NULL. Returns NULL and sets errno if memory is short or an option is unknown. */
PERF_FDO_API struct perf_fdo *perf_fdo__new(const struct perf_fdo_opts *opts);

/* Discards all that has not been written. Takes NULL. */
PERF_FDO_API void perf_fdo__delete(struct perf_fdo *fdo);

enum perf_fdo_flags {
	/* Any warning is PERF_FDO_UNUSABLE, and no profile is written after it. */
	PERF_FDO_STRICT = 1 << 0,
	/* Tries the usual profiles without writing them. It is PERF_FDO_UNUSABLE if none works. */
	PERF_FDO_CHECK = 1 << 1,
	/* The stream gets its branch stacks as they were recorded. */
	PERF_FDO_NO_REPAIR = 1 << 2,
	/* The stream gets only the longest unbroken run of each stack. */
	PERF_FDO_CUT_GAPS = 1 << 3,
};

PERF_FDO_API enum perf_fdo_status perf_fdo__set_flags(struct perf_fdo *fdo, unsigned int flags);

/*
 * Names the binary to profile. Without one, it is the recorded program, if there is just one.
 * Several can be named for a folder of profiles, as copies of files that have moved.
 */
PERF_FDO_API enum perf_fdo_status perf_fdo__add_binary(struct perf_fdo *fdo, const char *path);

/* Looks for recorded files and their debug information below @dir, as perf's --symfs does. */
PERF_FDO_API enum perf_fdo_status perf_fdo__set_symfs(struct perf_fdo *fdo, const char *dir);

/* Adds a folder of debug files, which is searched before the system's. */
PERF_FDO_API enum perf_fdo_status perf_fdo__add_debug_dir(struct perf_fdo *fdo, const char *dir);

/*
 * Lets the session ask debuginfod servers for files that it cannot find. @urls are separated by
 * spaces; NULL stands for $DEBUGINFOD_URLS. Without this call the library uses no network.
 * With other @urls than that variable has, it is changed for the time of each request.
 */
PERF_FDO_API enum perf_fdo_status perf_fdo__use_debuginfod(struct perf_fdo *fdo, const char *urls);

/*
 * @format is "llvm", "llvm-text", "gcc", "bolt", "bolt-preagg", "propeller" or "heatmap". A @path
 * of
 * "-" is standard output. For "propeller" it is the prefix of two files.
 */
PERF_FDO_API enum perf_fdo_status perf_fdo__add_profile(struct perf_fdo *fdo, const char *format,
							const char *path);

/*
 * Sets what the command's option of that @name does: "gcov-version" to a @value, or "context",
 * "llvm-compress", "llvm-md5", "llvm-symbol-list" or "modules", whose @value is NULL.
 */
PERF_FDO_API enum perf_fdo_status perf_fdo__set_profile_option(struct perf_fdo *fdo,
							       const char *name, const char *value);

/* Asks for profiles of every binary with samples, in each of the comma-separated @formats. */
PERF_FDO_API enum perf_fdo_status perf_fdo__set_profile_dir(struct perf_fdo *fdo, const char *dir,
							    const char *formats);

/*
 * Passes the one recording of this session on. A regular file gets the perf.data layout, and
 * appears when it is complete; "-", FIFOs and devices get the pipe layout. A reader that quits
 * is no failure, provided that the host ignores SIGPIPE.
 */
PERF_FDO_API enum perf_fdo_status perf_fdo__set_stream(struct perf_fdo *fdo, const char *path);

/* Rewrites that stream for an older @reader: "6.1" for perf 6.1, or "autofdo" for create_gcov. */
PERF_FDO_API enum perf_fdo_status perf_fdo__set_stream_compat(struct perf_fdo *fdo,
							      const char *reader);

/* Compresses it as perf record -z does, at a zstd @level from 1 to 22; 0 does not. */
PERF_FDO_API enum perf_fdo_status perf_fdo__set_stream_compression(struct perf_fdo *fdo, int level);

/* Asks for the samples' callchains, with symbols, in the format that flame graph tools read. */
PERF_FDO_API enum perf_fdo_status perf_fdo__set_folded(struct perf_fdo *fdo, const char *path);

/* Names a copy of the recorded machine's /proc/kallsyms, for the kernel's frames in those. */
PERF_FDO_API enum perf_fdo_status perf_fdo__set_kallsyms(struct perf_fdo *fdo, const char *path);

/*
 * Keeps only some samples, in all outputs. @key is "pid", "tid", "comms", "cpu", "time", "event",
 * "start-on" or "stop-on", and @value is written as for the command's option of that name. Values
 * for one key add up, and a sample must suit every key. Selecting none is PERF_FDO_UNUSABLE.
 */
PERF_FDO_API enum perf_fdo_status perf_fdo__select(struct perf_fdo *fdo, const char *key,
						   const char *value);

/* Asks for a report on the recordings and the binary. @format is "text" or "json". */
PERF_FDO_API enum perf_fdo_status perf_fdo__add_report(struct perf_fdo *fdo, const char *format,
						       const char *path);

/* Lets the reports say how much of this profile still fits the binary. It needs no recording. */
PERF_FDO_API enum perf_fdo_status perf_fdo__set_old_profile(struct perf_fdo *fdo, const char *path);

/* Announces a recording, so that perf_fdo__start() can check it and that no output replaces it. */
PERF_FDO_API enum perf_fdo_status perf_fdo__expect_input(struct perf_fdo *fdo, const char *path);

/*
 * Checks that the outputs can be written and that the binary suits them. A profile that is
 * impossible is logged now, but while others remain it only fails perf_fdo__finish().
 */
PERF_FDO_API enum perf_fdo_status perf_fdo__start(struct perf_fdo *fdo);

/*
 * Reads a perf.data file, a perf pipe or a folder from perf record --threads from @fd to its end,
 * and leaves @fd open. @name is for messages, and is a folder's path. After a failure no profile is
 * written.
 */
PERF_FDO_API enum perf_fdo_status perf_fdo__read(struct perf_fdo *fdo, int fd, const char *name);
PERF_FDO_API enum perf_fdo_status perf_fdo__read_file(struct perf_fdo *fdo, const char *path);

/*
 * Writes the profiles and logs a summary. Each appears whole or not at all, and an empty one
 * never does. One that fails does not keep the others from being written.
 */
PERF_FDO_API enum perf_fdo_status perf_fdo__finish(struct perf_fdo *fdo);

/*
 * Takes the place of steps 2 to 4: compares two profiles, and writes the result as the session's
 * reports. An overlap below @min_overlap, which is from 0 to 1, is PERF_FDO_UNUSABLE.
 */
PERF_FDO_API enum perf_fdo_status perf_fdo__diff(struct perf_fdo *fdo, const char *path_a,
						 const char *path_b, double min_overlap);

#ifdef __cplusplus
}
#endif

#endif
