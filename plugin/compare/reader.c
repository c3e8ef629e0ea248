// SPDX-License-Identifier: GPL-2.0-only
#include <elf.h>
#include <fcntl.h>
#include <unistd.h>

#include "compare/reader.h"
#include "libperf-glue/abi.h"
#include "report/log.h"

typedef vec(u8) file_bytes;

static const struct profile_reader *const readers[] = {
	&llvm_extbinary_reader, &llvm_binary_reader, &gcov_reader,
	&fdata_reader,		&preagg_reader,	     &llvm_text_reader,
};

/* What people are likely to give us by mistake. */
static const struct {
	const char *magic, *what;
} strangers[] = {
	{ ELFMAG, "an ELF file, not a profile" },
	{ "\x1f\x8b", "compressed with gzip; unpack it first" },
	{ "\x28\xb5\x2f\xfd", "compressed with zstd; unpack it first" },
	{ "\xfd\x37zXZ", "compressed with xz; unpack it first" },
	{ "\x81rforpl\xff", "an LLVM instrumentation profile, not a sample profile" },
	{ "\xfflprofi\x81", "an LLVM instrumentation profile, not a sample profile" },
	{ "adcg", "a GCC profile, which cannot be read" },
	{ "---\nheader:", "a BOLT profile in YAML; use its fdata" },
	{ "version https://git-lfs", "a Git LFS pointer; fetch it with git lfs pull" },
};

static const char *describe_stranger(struct cursor start)
{
	if (!start.left)
		return "empty";
	for (size_t i = 0; i < ARRAY_SIZE(strangers); i++) {
		size_t len = strlen(strangers[i].magic);

		if (start.left >= len && !memcmp(start.pos, strangers[i].magic, len))
			return strangers[i].what;
	}
	if (is_perf_magic(cursor__u64(&start)))
		return "a perf recording; make a profile of it with perf fdo convert";
	return "not an LLVM, GCC or BOLT profile";
}

static const struct profile_reader *find_reader(struct cursor start)
{
	for (size_t i = 0; i < ARRAY_SIZE(readers); i++) {
		if (readers[i]->recognises(start))
			return readers[i];
	}
	return NULL;
}

/* Stops at the end of the file, or once @bytes holds more than @enough. */
static int read_beyond(file_bytes *bytes, size_t enough, int fd, const char *name,
		       struct diag *diag)
{
	while (bytes->nr <= enough) {
		ssize_t got;

		if (vec__reserve(bytes, 64 * KiB))
			return -ENOMEM;
		got = TEMP_FAILURE_RETRY(read(fd, bytes->at + bytes->nr, bytes->cap - bytes->nr));
		if (got <= 0)
			return got ? diag__errno(diag, "read", name) : 0;
		bytes->nr += got;
	}
	return 0;
}

static int reading__parse(struct reading *reading, const struct profile_reader *reader)
{
	struct weights *weights = reading->weights;
	struct diag *diag = reading->diag;
	int err;

	weights->format = reader->name;
	err = reader->read(reading);
	if (err == -E2BIG)
		return diag__fail(diag, EFBIG, "%s is too large: it has over %s entries of a kind",
				  weights->path, grouped(MAX_PROFILE_ENTRIES).str);
	if (err == -EOVERFLOW)
		return diag__fail(diag, EBADMSG, "%s is damaged: its counts add up to over 64 bits",
				  weights->path);
	if (err)
		return err;
	if (!weights->total)
		return diag__fail(diag, ENODATA, "%s is a profile without any counts",
				  weights->path);
	weights__finish(weights);
	return 0;
}

/* A recording of many gigabytes is refused by its start. */
static int reading__run(struct reading *reading, file_bytes *bytes, int fd)
{
	const char *name = reading->weights->path;
	struct diag *diag = reading->diag;
	const struct profile_reader *reader;
	struct cursor start;
	int err = read_beyond(bytes, PROFILE_START_SIZE, fd, name, diag);

	if (err)
		return err;
	start = cursor__over(bytes->at, bytes->nr);
	reader = find_reader(start);
	if (!reader)
		return diag__fail(diag, EBADMSG, "%s is %s", name, describe_stranger(start));

	if (bytes->nr > PROFILE_START_SIZE)
		err = read_beyond(bytes, MAX_PROFILE_SIZE, fd, name, diag);
	if (!err && bytes->nr > MAX_PROFILE_SIZE)
		err = diag__fail(diag, EFBIG, "%s is too large: a profile may have %zu MiB", name,
				 MAX_PROFILE_SIZE / MiB);
	reading->rest = cursor__over(bytes->at, bytes->nr);
	return err ?: reading__parse(reading, reader);
}

int weights__load(struct weights *weights, const char *path, enum naming naming, struct diag *diag)
{
	bool is_stdin = !strcmp(path, "-");
	int fd = is_stdin ? STDIN_FILENO : open(path, O_RDONLY | O_NOCTTY | O_CLOEXEC), err;
	struct reading reading = { weights, diag, .naming = naming };
	file_bytes bytes = {};

	*weights = (struct weights){ .path = is_stdin ? "standard input" : path };
	if (fd < 0)
		return diag__errno(diag, "read", path);
	err = reading__run(&reading, &bytes, fd);
	vec__free(&bytes);
	if (!is_stdin)
		close(fd);
	return err;
}
