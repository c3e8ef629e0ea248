// SPDX-License-Identifier: GPL-2.0-only
/* One pass over one recording: the stages that each record goes through, in their order. */
#include <fcntl.h>
#include <unistd.h>

#include "base/outfile.h"
#include "libperf-glue/order.h"
#include "libperf-glue/output.h"
#include "session/session.h"

struct pass {
	struct perf_fdo *fdo;
	struct input input;
	struct header header;
	struct spaces spaces;
	struct stack stack;

	bool streaming;
	struct outfile stream_file;
	struct output stream;
};

static int pass__change(void *ctx, const struct sideband *change)
{
	return spaces__apply(&((struct pass *)ctx)->spaces, change);
}

static void pass__settle(void *ctx, u64 time)
{
	spaces__settle(&((struct pass *)ctx)->spaces, time);
}

static int pass__sample(struct pass *pass, const struct sample *sample)
{
	struct perf_fdo *fdo = pass->fdo;

	fdo->nr_samples++;
	fdo->nr_branches += sample->nr_branches;
	if (!session__wants_profiles(fdo))
		return 0;
	return stack__build(&pass->stack, sample, &pass->spaces, &fdo->diag) ?:
		counts__add_stack(&fdo->counts, &pass->stack);
}

static int pass__record(void *ctx, const struct record *record, const struct sample *sample)
{
	struct pass *pass = ctx;

	if (pass->streaming)
		output__record(&pass->stream, record);
	if (likely(sample))
		return pass__sample(pass, sample);

	diag__note(&pass->fdo->diag, FINDING_LOST_RECORDS, record__nr_lost(record));
	diag__note(&pass->fdo->diag, FINDING_COMPRESSED, record__is_compressed(record));
	return 0;
}

static void pass__flush(void *ctx, u64 offset)
{
	struct pass *pass = ctx;
	const struct perf_fdo_opts *host = &pass->fdo->host;
	struct perf_fdo_progress progress = {
		.bytes = offset,
		.total_bytes = pass->input.seekable ? pass->input.size : 0,
		.samples = pass->fdo->nr_samples,
	};

	if (pass->streaming)
		output__flush(&pass->stream);
	session__prefetch(pass->fdo);
	if (host->progress)
		host->progress(host->ctx, &progress);
}

static const struct order_ops pass_ops = {
	.change = pass__change,
	.record = pass__record,
	.settle = pass__settle,
	.flush = pass__flush,
};

static int pass__begin_stream(struct pass *pass)
{
	struct outfile *file = &pass->stream_file;
	int err;

	/* Like perf's own, the file is private: it shows what the machine ran. */
	err = outfile__open(file, pass->fdo->stream_path, 0600, &pass->fdo->diag);
	if (err)
		return err;
	output__begin(&pass->stream, fileno(file->file), file->target ? &file_layout : &pipe_layout,
		      &pass->header);
	pass->streaming = true;
	return 0;
}

static int pass__end_stream(struct pass *pass, bool keep)
{
	struct diag *diag = &pass->fdo->diag;

	output__end(&pass->stream);
	errno = pass->stream.error;
	switch (errno) {
	case 0:
		return keep ? outfile__commit(&pass->stream_file) : 0;
	case EPIPE:
	case ECONNRESET:
		diag__note(diag, FINDING_READER_QUIT, 1);
		return 0;
	case EMSGSIZE:
		return diag__fail(diag, EIO,
				  "%s has more event IDs than a pipe can carry; use -o FILE",
				  pass->input.name);
	default:
		return diag__errno(diag, "write",
				   pass->stream_file.target ? pass->stream_file.name :
							      "the stream");
	}
}

static int pass__run(struct pass *pass)
{
	int err = header__read(&pass->header, &pass->input);

	if (!err && pass->fdo->stream_path)
		err = pass__begin_stream(pass);
	return err ?: order__run(&pass->header, &pass_ops, pass);
}

enum perf_fdo_status perf_fdo__read(struct perf_fdo *fdo, int fd, const char *name)
{
	int err = session__expect(fdo, STEP_READING, __func__);
	enum perf_fdo_status status;
	struct pass *pass;

	if (!err && fdo->stream_path && fdo->nr_inputs)
		err = diag__fail(&fdo->diag, EINVAL,
				 "only one recording can be passed on as a stream");
	if (err)
		return session__report(fdo, err);

	fdo->nr_inputs++;
	fdo->step = STEP_OVER;
	pass = calloc(1, sizeof(*pass));
	if (!pass)
		return session__report(fdo, -ENOMEM);
	pass->fdo = fdo;
	spaces__init(&pass->spaces, &pass->header, &fdo->binaries);

	err = input__init(&pass->input, fd, name, &fdo->diag) ?: pass__run(pass);
	status = session__report(fdo, err);
	if (!err)
		fdo->step = STEP_READING;

	if (pass->streaming) {
		/* A pipe cannot be read again, so the records before any damage are worth keeping.
		 */
		bool keep = !err || (!pass->input.seekable && fdo->nr_samples);

		/* Trouble downstream never costs the profiles. */
		session__defer(fdo, pass__end_stream(pass, keep));
	}
	outfile__discard(&pass->stream_file);
	spaces__exit(&pass->spaces);
	header__exit(&pass->header);
	free(pass);
	return status;
}

enum perf_fdo_status perf_fdo__read_file(struct perf_fdo *fdo, const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	enum perf_fdo_status status;

	if (fd < 0) {
		fdo->step = STEP_OVER;
		return session__report(fdo, diag__errno(&fdo->diag, "read", path));
	}
	status = perf_fdo__read(fdo, fd, path);
	close(fd);
	return status;
}
