/* SPDX-License-Identifier: GPL-2.0-only */
/* A loop in the test's own program, and a made-up recording of it in each form that can be fed. */
#ifndef PERF_FDO_TESTS_SPIN_H
#define PERF_FDO_TESTS_SPIN_H

#include <link.h>
#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#endif

#include "perf-fdo.h"

#define SPIN_START 0x10000
#define SPIN_AGAIN (SPIN_START + 2)

/* It is never run. Being C, it has debug information. */
__attribute__((naked, used, no_sanitize("address", "thread", "undefined"))) static void spin(void)
{
	__asm__("spin_lap: dec %edi\n"
		"jnz spin_lap\n"
		"ret");
}

extern const char spin_lap[];

static int find_file_offset(struct dl_phdr_info *program, size_t size, void *result)
{
	uint64_t address = (uintptr_t)spin_lap - program->dlpi_addr;

	for (const ElfW(Phdr) *phdr = program->dlpi_phdr;
	     phdr < program->dlpi_phdr + program->dlpi_phnum; phdr++) {
		if (phdr->p_type == PT_LOAD && address - phdr->p_vaddr < phdr->p_filesz)
			*(uint64_t *)result = address - phdr->p_vaddr + phdr->p_offset;
	}
	return 1;
}

struct spin_stream {
	char magic[8];
	uint64_t size;
	struct perf_event_header attr_header;
	struct perf_event_attr attr;
	struct perf_event_header map_header;
	uint64_t map_pid, map_start, map_len, map_pgoff;
	char map_path[16];
	uint64_t map_trailer_pid, map_time;
	struct perf_event_header sample_header;
	uint64_t sample_pid, sample_time, nr;
	struct perf_branch_entry branches[3];
};

#define SPIN_SAMPLE_SIZE (sizeof(struct spin_stream) - offsetof(struct spin_stream, sample_header))

/* One sample, of three turns of the loop. */
static inline struct spin_stream spin_stream(void)
{
	struct spin_stream stream = {
		"PERFILE2",
		16,
		{ 64, 0, 8 + sizeof(stream.attr) },
		{ .size = sizeof(stream.attr),
		  .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_BRANCH_STACK,
		  .branch_sample_type = PERF_SAMPLE_BRANCH_ANY,
		  .sample_id_all = 1 },
		{ PERF_RECORD_MMAP, PERF_RECORD_MISC_USER, 72 },
		1,
		SPIN_START,
		16,
		0,
		"/proc/self/exe",
		1,
		10,
		{ PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, SPIN_SAMPLE_SIZE },
		1,
		20,
		3,
		{ { SPIN_AGAIN, SPIN_START, .mispred = 1 },
		  { SPIN_AGAIN, SPIN_START },
		  { SPIN_AGAIN, SPIN_START } },
	};

	dl_iterate_phdr(find_file_offset, &stream.map_pgoff);
	return stream;
}

static inline struct perf_fdo_map spin_map(const struct spin_stream *stream)
{
	return (struct perf_fdo_map){ sizeof(struct perf_fdo_map),
				      1,
				      SPIN_START,
				      stream->map_len,
				      stream->map_pgoff,
				      stream->map_path };
}

static inline struct perf_fdo_sample spin_sample(const struct spin_stream *stream)
{
	return (struct perf_fdo_sample){ sizeof(struct perf_fdo_sample), 1, 1, stream->branches,
					 3 };
}

/* The harness ends each test with _exit(), which skips ASan's own search. */
static inline bool has_leaked(void)
{
#ifdef __SANITIZE_ADDRESS__
	return __lsan_do_recoverable_leak_check();
#else
	return false;
#endif
}

struct file_text {
	char str[16384];
	size_t len;
};

/* "" if there is no such file. */
static inline struct file_text text_of(const char *path)
{
	struct file_text text = {};
	FILE *file = fopen(path, "r");

	if (file) {
		text.len = fread(text.str, 1, sizeof(text.str) - 1, file);
		fclose(file);
	}
	return text;
}

#endif
