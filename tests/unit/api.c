// SPDX-License-Identifier: GPL-2.0-only
/* The library as a host sees it. This program profiles itself from a stream that it makes up. */
#include <kselftest_harness.h>
#include <limits.h>
#include <link.h>
#include <linux/perf_event.h>

#include "perf-fdo.h"

extern const char spin[];

__asm__(".pushsection .text\n"
	".type spin, @function\n"
	"spin: dec %edi\n"
	"jnz spin\n"
	"ret\n"
	".size spin, . - spin\n"
	".popsection");

static int find_file_offset(struct dl_phdr_info *program, size_t size, void *result)
{
	uint64_t address = (uintptr_t)spin - program->dlpi_addr;

	for (const ElfW(Phdr) *phdr = program->dlpi_phdr;
	     phdr < program->dlpi_phdr + program->dlpi_phnum; phdr++) {
		if (phdr->p_type == PT_LOAD && address - phdr->p_vaddr < phdr->p_filesz)
			*(uint64_t *)result = address - phdr->p_vaddr + phdr->p_offset;
	}
	return 1;
}

/* One sample, of three turns of the loop. */
static int open_stream(void)
{
	const uint64_t start = 0x10000, again = start + 2;
	struct {
		char magic[8];
		uint64_t size;
		struct perf_event_header attr_header;
		struct perf_event_attr attr;
		struct perf_event_header map_header;
		uint64_t map_pid, map_start, map_len, map_pgoff;
		char map_path[16];
		struct perf_event_header sample_header;
		uint64_t sample_pid, nr, branches[3][3];
	} stream = {
		"PERFILE2",
		16,
		{ 64, 0, 8 + sizeof(stream.attr) },
		{ .size = sizeof(stream.attr),
		  .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_BRANCH_STACK },
		{ PERF_RECORD_MMAP, PERF_RECORD_MISC_USER, 56 },
		1,
		start,
		16,
		0,
		"/proc/self/exe",
		{ PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, 96 },
		1,
		3,
		{ { again, start, 1 }, { again, start }, { again, start } },
	};
	int fds[2];

	dl_iterate_phdr(find_file_offset, &stream.map_pgoff);
	if (pipe(fds) || write(fds[1], &stream, sizeof(stream)) != sizeof(stream))
		abort();
	close(fds[1]);
	return fds[0];
}

FIXTURE(session)
{
	struct perf_fdo *fdo;
	char dir[32], profile[PATH_MAX];
	char last_error[256];
	int stream;
};

static void keep_error(void *last_error, enum perf_fdo_log_level level, const char *message)
{
	if (level == PERF_FDO_LOG_ERROR)
		snprintf(last_error, 256, "%s", message);
}

FIXTURE_SETUP(session)
{
	struct perf_fdo_opts opts = { sizeof(opts), self->last_error, keep_error };

	snprintf(self->dir, sizeof(self->dir), "/tmp/fdo-test-XXXXXX");
	ASSERT_NE(NULL, mkdtemp(self->dir));
	snprintf(self->profile, sizeof(self->profile), "%s/fdata", self->dir);
	self->stream = open_stream();
	self->fdo = perf_fdo__new(&opts);
	ASSERT_NE(NULL, self->fdo);
	ASSERT_EQ(PERF_FDO_OK, perf_fdo__add_profile(self->fdo, "bolt", self->profile));
}

FIXTURE_TEARDOWN(session)
{
	perf_fdo__delete(self->fdo);
	unlink(self->profile);
	EXPECT_EQ(0, rmdir(self->dir));
}

TEST_F(session, writes_the_profile_of_the_recorded_program)
{
	char text[64] = {};
	FILE *file;

	ASSERT_EQ(PERF_FDO_OK, perf_fdo__start(self->fdo));
	ASSERT_EQ(PERF_FDO_OK, perf_fdo__read(self->fdo, self->stream, "stream"));
	EXPECT_NE(0, access(self->profile, F_OK));
	ASSERT_EQ(PERF_FDO_OK, perf_fdo__finish(self->fdo));

	file = fopen(self->profile, "r");
	ASSERT_NE(NULL, file);
	EXPECT_GT(fread(text, 1, sizeof(text) - 1, file), 0);
	fclose(file);
	EXPECT_STREQ("1 spin/1 2 1 spin/1 0 1 3\n", text);
}

TEST_F(session, writes_nothing_after_a_failed_read)
{
	ASSERT_EQ(PERF_FDO_OK, perf_fdo__start(self->fdo));
	ASSERT_EQ(PERF_FDO_OK, perf_fdo__read(self->fdo, self->stream, "first"));
	EXPECT_EQ(PERF_FDO_IO_ERROR, perf_fdo__read(self->fdo, self->stream, "second"));
	EXPECT_NE(NULL, strstr(self->last_error, "second is empty"));
	EXPECT_NE(PERF_FDO_OK, perf_fdo__finish(self->fdo));
	EXPECT_NE(0, access(self->profile, F_OK));
}

TEST_F(session, refuses_steps_out_of_turn)
{
	EXPECT_EQ(PERF_FDO_BAD_USAGE, perf_fdo__read(self->fdo, self->stream, "stream"));
	ASSERT_EQ(PERF_FDO_OK, perf_fdo__start(self->fdo));
	EXPECT_EQ(PERF_FDO_BAD_USAGE, perf_fdo__add_binary(self->fdo, "/proc/self/exe"));
	EXPECT_EQ(PERF_FDO_UNUSABLE, perf_fdo__finish(self->fdo));
	EXPECT_EQ(PERF_FDO_BAD_USAGE, perf_fdo__finish(self->fdo));
}

TEST_F(session, selects_samples_and_forgets_a_bad_value)
{
	EXPECT_EQ(PERF_FDO_BAD_USAGE, perf_fdo__select(self->fdo, "colour", "red"));
	EXPECT_EQ(PERF_FDO_BAD_USAGE, perf_fdo__select(self->fdo, "pid", "1,x"));
	ASSERT_EQ(PERF_FDO_OK, perf_fdo__select(self->fdo, "pid", "2-9"));
	ASSERT_EQ(PERF_FDO_OK, perf_fdo__start(self->fdo));
	ASSERT_EQ(PERF_FDO_OK, perf_fdo__read(self->fdo, self->stream, "stream"));
	EXPECT_EQ(PERF_FDO_UNUSABLE, perf_fdo__finish(self->fdo));
	EXPECT_NE(NULL, strstr(self->last_error, "--pid rules out 1"));
}

TEST(options_from_the_future_must_be_zero)
{
	struct {
		struct perf_fdo_opts opts;
		long newer;
	} future = { { .sz = sizeof(future) } };
	struct perf_fdo *fdo = perf_fdo__new(&future.opts);

	EXPECT_NE(NULL, fdo);
	perf_fdo__delete(fdo);
	future.newer = 1;
	EXPECT_EQ(NULL, perf_fdo__new(&future.opts));
	EXPECT_EQ(EINVAL, errno);
}

TEST_HARNESS_MAIN
