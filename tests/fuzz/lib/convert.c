// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/scan.h"
#include "convert.h"

#define NOWHERE "/dev/null"
#define FEED_SIZE 777
#define SELECTION_MARK "\n@select "
#define FILE_MARK "\n@file "

static enum perf_fdo_status read_file(struct perf_fdo *fdo, struct cursor recording)
{
	return perf_fdo__read_file(fdo, save_temp_file("recording", recording).str);
}

static enum perf_fdo_status read_pipe(struct perf_fdo *fdo, struct cursor recording)
{
	enum perf_fdo_status status;
	int ends[2];

	expect(!pipe2(ends, O_NONBLOCK));
	expect(write(ends[1], recording.pos, recording.left) == (ssize_t)recording.left);
	close(ends[1]);
	status = perf_fdo__read(fdo, ends[0], "pipe");
	close(ends[0]);
	return status;
}

static enum perf_fdo_status feed(struct perf_fdo *fdo, struct cursor recording)
{
	enum perf_fdo_status status = PERF_FDO_OK;

	while (recording.left && !status) {
		struct cursor part = cursor__slice(&recording, min(recording.left, FEED_SIZE));

		status = perf_fdo__feed_bytes(fdo, part.pos, part.left);
	}
	return status;
}

/* As from perf record --threads, with FILE_MARK between the files. */
static enum perf_fdo_status read_folder(struct perf_fdo *fdo, struct cursor rest)
{
	static const char *const files[] = { "folder/data", "folder/data.0", "folder/data.1" };

	mkdir(temp_file("folder").str, 0700);
	for (size_t i = 0; i < ARRAY_SIZE(files); i++)
		save_temp_file(files[i], take_until(&rest, FILE_MARK));
	return perf_fdo__read_file(fdo, temp_file("folder").str);
}

static void ask_for_profile(struct perf_fdo *fdo, u8 choice)
{
	static const struct profile {
		const char *format, *binary, *option;
	} profiles[] = {
		{ "bolt-preagg" },
		{},
		{ "llvm-text", "clang" },
		{ "llvm", "probes", "context" },
		{ "llvm-text", "clang", "detect-context" },
		{ "bolt" },
		{ "gcc" },
		{ "propeller-cc" },
		{ "heatmap" },
		{ "llvm", NULL, "modules" },
	};
	const struct profile *profile = &pick(profiles, choice);

	expect(!profile->format || !perf_fdo__add_profile(fdo, profile->format, NOWHERE));
	expect(!profile->binary || !perf_fdo__add_binary(fdo, fixture(profile->binary).str));
	expect(!profile->option || !perf_fdo__set_profile_option(fdo, profile->option, NULL));
}

/* Returns whether it goes to a file. */
static bool ask_for_stream(struct perf_fdo *fdo, u8 choice)
{
	static const struct stream {
		const char *file, *reader;
		unsigned int flags;
		int level;
	} streams[] = {
		{},
		{ NOWHERE },
		{ "stream" },
		{ NOWHERE, .flags = PERF_FDO_CUT_GAPS },
		{ "stream", .flags = PERF_FDO_NO_REPAIR },
		{ NOWHERE, "6.1" },
		{ "stream", "6.1" },
		{ "stream", "autofdo" },
		{ "stream", .level = 1 },
	};
	const struct stream *stream = &pick(streams, choice);
	bool to_file = stream->file && *stream->file != '/';

	if (!stream->file)
		return false;
	unlink(temp_file("stream").str);
	expect(!perf_fdo__set_stream(fdo, to_file ? temp_file(stream->file).str : stream->file));
	expect(!stream->reader || !perf_fdo__set_stream_compat(fdo, stream->reader));
	expect(!perf_fdo__set_stream_compression(fdo, stream->level));
	expect(!perf_fdo__set_flags(fdo, stream->flags));
	return to_file;
}

static void narrow(struct perf_fdo *fdo, u8 choice)
{
	static const struct selection {
		const char *key, *value;
	} selections[][2] = {
		{},
		{ { "pid", "100,200" }, { "cpu", "0-2" } },
		{ { "comms", "tiny" }, { "tid", "100" } },
		{ { "time", "0.00000003,0.0000002" } },
		{ { "time", "10%-60%" } },
		{ { "event", "cycles" } },
		{ { "start-on", "demo:mark if fd == 9" }, { "stop-on", "mark if path !~ ^/a" } },
	};
	const struct selection *selection = pick(selections, choice);

	for (int i = 0; i < 2 && selection[i].key; i++)
		expect(!perf_fdo__select(fdo, selection[i].key, selection[i].value));
}

/* Regular expressions are libc's business, which needs gigabytes for some short ones. */
static void narrow_by_text(struct perf_fdo *fdo, struct cursor text)
{
	static const char *const keys[] = { "start-on", "stop-on", "time", "cpu", "pid", "event" };
	const char *key = pick(keys, cursor__u8(&text));
	char value[1024];

	if (text.left && !scan__contains(text, "=~") && !scan__contains(text, "!~"))
		explained(perf_fdo__select(fdo, key, scan__to_string(text, value, sizeof(value))));
}

static void ask_for_extras(struct perf_fdo *fdo, u8 choice)
{
	expect(!(choice & WITH_FOLDED) || !perf_fdo__set_folded(fdo, NOWHERE));
	expect(!(choice & WITH_REPORT) ||
	       !perf_fdo__add_report(fdo, choice & IN_JSON ? "json" : "text", NOWHERE));
	expect(!(choice & WITH_COUNTS) || !perf_fdo__set_counts(fdo, NOWHERE));
}

/* What we have written, we must be able to read. */
static void read_back(const char *stream)
{
	struct perf_fdo *fdo;

	if (access(stream, F_OK))
		return;
	fdo = new_session();
	expect(!perf_fdo__start(fdo) && !perf_fdo__read_file(fdo, stream));
	perf_fdo__delete(fdo);
}

void convert(struct choices choices, struct cursor input)
{
	static enum perf_fdo_status (*const sources[NR_WAYS])(
		struct perf_fdo *, struct cursor) = { read_file, read_pipe, feed, read_folder };
	struct cursor recording = take_until(&input, SELECTION_MARK);
	struct perf_fdo *fdo = new_session();
	bool writes_file = ask_for_stream(fdo, choices.stream);
	enum perf_fdo_status status;

	ask_for_profile(fdo, choices.profile);
	narrow(fdo, choices.selection);
	narrow_by_text(fdo, input);
	ask_for_extras(fdo, choices.extras);
	expect(!perf_fdo__start(fdo));
	status = explained(pick(sources, choices.source)(fdo, recording));
	if (!status)
		explained(perf_fdo__finish(fdo));
	perf_fdo__delete(fdo);
	if (writes_file && !status)
		read_back(temp_file("stream").str);
}
