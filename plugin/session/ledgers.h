/* SPDX-License-Identifier: GPL-2.0-only */
/* Between a session and counts files. */
#ifndef PERF_FDO_SESSION_LEDGERS_H
#define PERF_FDO_SESSION_LEDGERS_H

#include "counts/file.h"
#include "session/session.h"

/* Adds the counts files in @input, as if their recordings were read. */
int session__import_counts(struct perf_fdo *fdo, struct input *input);

/* Fills an empty @ledger with all that has been read. */
int session__export_counts(struct perf_fdo *fdo, struct ledger *ledger);

/* Where the session keeps @total. */
u64 *session__total(struct perf_fdo *fdo, enum total total);

/* Whether @finding tells of the recordings, and so belongs with their counts. */
bool session__stores_finding(const struct perf_fdo *fdo, enum finding finding);

/* Empties the counts, and those of each binary. Totals and findings stay. */
void session__forget_counts(struct perf_fdo *fdo);

/* Says that @ledger has been written. */
void session__log_ledger(struct perf_fdo *fdo, const struct ledger *ledger, const char *path,
			 enum perf_fdo_log_level level);

#endif
