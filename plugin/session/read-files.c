// SPDX-License-Identifier: GPL-2.0-only
/*
 * Reads several recordings side by side, each in a session of its own that is then added to ours.
 *
 * That must come to the same as reading them in turn. So such a session only lists the files that
 * it hits, and ours identifies them afterwards. A recording whose results could still differ, or
 * that fails, is simply read again in its turn.
 */
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/thread.h"
#include "counts/renumber.h"
#include "session/session.h"

#define FILES_PER_THREAD 2 /* at a time, since each one's counts wait in memory */

struct side_read {
	const char *path;
	u64 size; /* 0 unless it is a regular file */
	struct perf_fdo *session; /* NULL unless it has been read */
};

struct wave {
	struct perf_fdo *fdo;
	struct side_read *reads;
	u64 size;
};

/* Other formats need the binaries to be understood. */
static int open_perf_file(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	u64 magic;

	if (fd < 0 ||
	    (pread(fd, &magic, sizeof(magic), 0) == sizeof(magic) && is_perf_magic(magic)))
		return fd;
	close(fd);
	return -1;
}

static void forward_progress(void *ctx, const struct perf_fdo_progress *progress)
{
	const struct perf_fdo *fdo = ctx;
	struct perf_fdo_progress sum = *progress;

	sum.samples += fdo->nr_samples;
	fdo->host.progress(fdo->host.ctx, &sum);
}

static void wave__read(void *ctx, size_t item, unsigned int thread)
{
	const struct wave *wave = ctx;
	struct side_read *read = &wave->reads[item];
	int fd = read->size ? open_perf_file(read->path) : -1;
	struct perf_fdo *side = fd < 0 ? NULL : perf_fdo__new(NULL);

	if (side) {
		unsigned int share =
			(wave->fdo->nr_threads * read->size + wave->size / 2) / wave->size;

		side->parent = wave->fdo;
		side->step = STEP_READING;
		side->nr_threads = max(share, 1);
		side->binaries.wanted = WANT_ALL;
		side->binaries.only_lists = true;
		if (!thread && wave->fdo->host.progress)
			side->host = (struct perf_fdo_opts){ .ctx = wave->fdo,
							     .progress = forward_progress };
		if (perf_fdo__read(side, fd, read->path))
			perf_fdo__delete(side);
		else
			read->session = side;
	}
	if (fd >= 0)
		close(fd);
}

static u64 adopt_location(const struct perf_fdo *fdo, u64 location)
{
	u32 id = location__binary(location & ~TRACE_MARKS);

	if (id < FIRST_BINARY || binaries__get(&fdo->binaries, id)->wanted)
		return location;
	return location - location__offset(location);
}

static int session__adopt_counts(struct perf_fdo *fdo, const struct perf_fdo *side)
{
	u32 *ids = renumbering__new(side->binaries.list.nr);
	int err = ids ? 0 : -ENOMEM;

	for (size_t i = 0; i < side->binaries.list.nr && !err; i++) {
		const struct binary *listed = side->binaries.list.at[i];
		struct binary *binary;

		err = binaries__identify_listed(&fdo->binaries, listed, &binary);
		if (!err) {
			binary->nr_samples += listed->nr_samples;
			ids[listed->id] = binary->id;
		}
	}
	for (size_t i = 0; i < side->counts.traces.nr && !err; i++) {
		struct trace trace = trace__renumber(side->counts.traces.at[i], ids);

		trace.from = adopt_location(fdo, trace.from);
		trace.to = adopt_location(fdo, trace.to);
		trace.marked_end = adopt_location(fdo, trace.marked_end);
		err = counts__add_trace(&fdo->counts, &trace);
	}
	free(ids);
	return err;
}

static enum perf_fdo_status session__adopt(struct perf_fdo *fdo, struct perf_fdo *side)
{
	int err = session__adopt_counts(fdo, side) ?: survey__add(&fdo->survey, &side->survey);

	diag__take(&fdo->diag, &side->diag);
	fdo->nr_inputs++;
	fdo->nr_samples += side->nr_samples;
	fdo->nr_selected += side->nr_selected;
	fdo->nr_branches += side->nr_branches;
	for (int i = 0; i < FIRST_BINARY; i++)
		fdo->nr_fileless_samples[i] += side->nr_fileless_samples[i];
	fdo->lacks_kernel_map |= side->lacks_kernel_map;

	if (err) {
		fdo->step = STEP_OVER;
		return session__report(fdo, err);
	}
	session__prefetch(fdo);
	session__save_if_due(fdo);
	return PERF_FDO_OK;
}

/* Plain samples of mixed events are a finding only while there have been no stacks. */
static bool session__can_adopt(const struct perf_fdo *fdo, const struct perf_fdo *side)
{
	return side && diag__can_take(&fdo->diag, &side->diag) &&
		!(fdo->survey.nr_stacks && !side->survey.nr_stacks &&
		  side->diag.findings[FINDING_MIXED_EVENTS].count);
}

static enum perf_fdo_status session__read_wave(struct perf_fdo *fdo, const char *const *paths,
					       size_t nr)
{
	struct side_read reads[MAX_THREADS * FILES_PER_THREAD];
	struct wave wave = { fdo, reads };
	enum perf_fdo_status status = PERF_FDO_OK;

	for (size_t i = 0; i < nr; i++) {
		struct stat st;

		reads[i] = (struct side_read){ paths[i] };
		if (nr > 1 && !stat(paths[i], &st) && S_ISREG(st.st_mode))
			reads[i].size = st.st_size;
		wave.size += reads[i].size;
	}
	if (wave.size)
		run_in_parallel(fdo->nr_threads, nr, wave__read, &wave);

	for (struct side_read *read = reads; read < reads + nr; read++) {
		if (!status && session__can_adopt(fdo, read->session))
			status = session__adopt(fdo, read->session);
		else if (!status)
			status = perf_fdo__read_file(fdo, read->path);
		perf_fdo__delete(read->session);
	}
	return status;
}

static bool session__only_counts(const struct perf_fdo *fdo)
{
	return session__counts(fdo) && !fdo->stream.path && !fdo->folded_path &&
		!fdo->profile_options.context && !fdo->detects_context &&
		!fdo->selection.is_narrow && !fdo->saver.schedule.interval_ms && !fdo->feed;
}

enum perf_fdo_status perf_fdo__read_files(struct perf_fdo *fdo, const char *const *paths, size_t nr)
{
	enum perf_fdo_status status =
		session__report(fdo, session__expect(fdo, STEP_READING, __func__));
	size_t at_once = 1;

	if (fdo->nr_threads > 1 && session__only_counts(fdo))
		at_once = (size_t)fdo->nr_threads * FILES_PER_THREAD;
	for (size_t i = 0; i < nr && !status; i += at_once)
		status = session__read_wave(fdo, paths + i, min(at_once, nr - i));
	return status;
}
