/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Writes a session's counts: at its end, and along the way as its host has scheduled.
 *
 * The reading thread only copies the counts; sorting and writing them is left to another. A save
 * that is due waits a moment for the input to pause, since the records that are held back for
 * their round can then be counted too.
 */
#ifndef PERF_FDO_SESSION_SAVER_H
#define PERF_FDO_SESSION_SAVER_H

#include <pthread.h>
#include <stdatomic.h>

#include "counts/ledger.h"
#include "perf-fdo.h"

/* An input that has nothing for this long has paused. */
#define PAUSE_MSEC 100

/* Counts on their way to a file. */
struct save {
	struct ledger ledger;
	char *path;
	enum perf_fdo_log_level level;
	pthread_t thread;
	bool is_running, has_thread;
	atomic_bool is_done;
	int error;
	struct diag diag;
};

/* Times are in milliseconds. A zeroed one has no schedule. */
struct saver {
	struct perf_fdo_schedule schedule;
	bool is_scheduled;
	struct pass *pass; /* that is being read, or NULL */
	u64 nr_before_pass; /* samples */
	u64 next_time, due_time, stop_time; /* each 0 until there is one */
	bool was_requested;
	u64 nr_samples; /* that had been read by the last save */
	struct save *save; /* one that is running, or an interval that is still to be written */
	bool is_failing;

	/* With a file for each interval. */
	struct facts before; /* all that the earlier ones hold */
	u64 last_stamp;
};

/* Fails with -EINVAL if the schedule does not suit the rest of the session. */
int session__start_saver(struct perf_fdo *fdo);
void saver__exit(struct saver *saver);

/* Between two samples: saves, if that is due. A failure is only a finding. */
void session__save_if_due(struct perf_fdo *fdo);

/* For a source that waits by itself, each time that it has had nothing for PAUSE_MSEC. */
void session__pause(void *fdo);

/* The ->wait of an input. */
bool session__wait(void *fdo, int fd);

/* The last save. Fails with -EUNUSABLE if there has never been anything to save. */
int session__write_counts(struct perf_fdo *fdo);

#endif
