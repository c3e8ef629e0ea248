// SPDX-License-Identifier: GPL-2.0-only
#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "harness.h"

static struct path fixtures, temp_dir;
static bool is_verbose, is_running, has_logged_error;

void finding(const char *file, int line, const char *expected)
{
	fprintf(stderr, "%s:%d: ERROR: expected %s\n", file, line, expected);
	abort();
}

struct cursor take_until(struct cursor *input, const char *mark)
{
	const u8 *end = memmem(input->pos, input->left, mark, strlen(mark));
	struct cursor part = cursor__slice(input, end ? (size_t)(end - input->pos) : input->left);

	cursor__take(input, end ? strlen(mark) : 0);
	return part;
}

static struct path path_in(const struct path *dir, const char *name)
{
	struct path path;

	expect(snprintf(path.str, sizeof(path.str), "%s/%s", dir->str, name) < PATH_MAX);
	return path;
}

struct path fixture(const char *name)
{
	return path_in(&fixtures, name);
}

struct path temp_file(const char *name)
{
	return path_in(&temp_dir, name);
}

struct path save_temp_file(const char *name, struct cursor bytes)
{
	struct path path = temp_file(name);
	int fd = open(path.str, O_WRONLY | O_CREAT, 0600);

	expect(write(fd, bytes.pos, bytes.left) == (ssize_t)bytes.left);
	expect(!ftruncate(fd, (off_t)bytes.left) && !close(fd));
	return path;
}

static void check_message(void *ctx, enum perf_fdo_log_level level, const char *message)
{
	if (is_verbose)
		fprintf(stderr, "%s\n", message);
	expect(*message && strcmp(message, "out of memory") != 0);
	for (const char *c = message; *c; c++)
		expect(!is_control(*c));
	has_logged_error |= level == PERF_FDO_LOG_ERROR;
}

struct perf_fdo *new_session(void)
{
	struct perf_fdo_opts opts = { sizeof(opts), .log = check_message };
	struct perf_fdo *fdo = perf_fdo__new(&opts);

	expect(fdo && !perf_fdo__set_threads(fdo, 1) && !perf_fdo__set_symfs(fdo, fixtures.str));
	has_logged_error = false;
	return fdo;
}

enum perf_fdo_status explained(enum perf_fdo_status status)
{
	expect(!status || has_logged_error);
	return status;
}

static bool is_hidden(const char *path)
{
	bool is_ours = starts_with(path, fixtures.str) || starts_with(path, temp_dir.str) ||
		!strcmp(path, "/dev/null");

	if (!is_running || (is_ours && !strstr(path, "/..")))
		return false;
	errno = ENOENT;
	return true;
}

/* The linker leads the product's calls to each __wrap_, and ours to __real_ on to libc. */
/* NOLINTBEGIN(bugprone-reserved-identifier) */
typeof(open) __real_open64;
typeof(fopen) __real_fopen64;
typeof(opendir) __real_opendir;

int __wrap_open64(const char *path, int flags, ...)
{
	mode_t mode = 0;
	va_list args;

	va_start(args, flags);
	if (flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE)
		mode = va_arg(args, mode_t);
	va_end(args);
	return is_hidden(path) ? -1 : __real_open64(path, flags, mode);
}

FILE *__wrap_fopen64(const char *path, const char *mode)
{
	return is_hidden(path) ? NULL : __real_fopen64(path, mode);
}

DIR *__wrap_opendir(const char *path)
{
	return is_hidden(path) ? NULL : __real_opendir(path);
}

/* A run frees all that it allocates, so a short quarantine loses nothing, and it stays in cache. */
const char *__asan_default_options(void)
{
	return "quarantine_size_mb=8:malloc_context_size=6:allocator_release_to_os_interval_ms=-1";
}

const char *__ubsan_default_options(void)
{
	return "print_stacktrace=1";
}
/* NOLINTEND(bugprone-reserved-identifier) */

static int remove_one(const char *path, const struct stat *st, int type, struct FTW *where)
{
	return remove(path);
}

static void remove_temp_dir(void)
{
	nftw(temp_dir.str, remove_one, 4, FTW_DEPTH | FTW_PHYS);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	const char *dir = getenv("FUZZ_FIXTURES");
	struct path template;

	expect(dir && realpath(dir, fixtures.str));
	expect(realpath(getenv("TMPDIR") ?: "/tmp", temp_dir.str));
	template = temp_file("fdo-fuzz-XXXXXX");
	expect(mkdtemp(template.str) && !atexit(remove_temp_dir));
	temp_dir = template;
	is_verbose = getenv("FUZZ_VERBOSE");
	return 0;
}

static int lowest_free_descriptor(void)
{
	int fd = dup(STDERR_FILENO);

	close(fd);
	return fd;
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	int fd = lowest_free_descriptor();
	bool is_wanted;

	is_running = true;
	is_wanted = fuzz(cursor__over(data, size));
	is_running = false;
	expect(lowest_free_descriptor() == fd);
	return is_wanted ? 0 : -1;
}
