// SPDX-License-Identifier: GPL-2.0-only
/*
 * Fails each allocation of a session in turn, also those within libc, libelf and json-c. The
 * session must then fail and say so, or else write just what it writes with memory to spare.
 */
#include <dlfcn.h>
#include <execinfo.h>
#include <kselftest_harness.h>
#include <limits.h>

#include "spin.h"

#ifdef __SANITIZE_ADDRESS__
#define REAL(name) __interceptor_##name
#else
#define REAL(name) __libc_##name
#endif

void *REAL(malloc)(size_t size);
void *REAL(calloc)(size_t nr, size_t size);
void *REAL(realloc)(void *old, size_t size);

/* They are called before a sanitizer is ready. */
#define UNCHECKED __attribute__((no_sanitize("address", "undefined")))
#define INTERPOSED UNCHECKED __attribute__((visibility("default")))

static long countdown;

/* libdw ends the process if it gets no memory, whatever its caller does. */
static bool is_for_libdw(void)
{
	void *callers[8];
	Dl_info info;

	for (int nr = backtrace(callers, ARRAY_SIZE(callers)); nr--;) {
		if (dladdr(callers[nr], &info) && strstr(info.dli_fname, "/libdw."))
			return true;
	}
	return false;
}

UNCHECKED static bool is_doomed(void)
{
	if (!countdown || --countdown || is_for_libdw())
		return false;
	errno = ENOMEM;
	return true;
}

INTERPOSED void *malloc(size_t size)
{
	return is_doomed() ? NULL : REAL(malloc)(size);
}

INTERPOSED void *calloc(size_t nr, size_t size)
{
	return is_doomed() ? NULL : REAL(calloc)(nr, size);
}

INTERPOSED void *realloc(void *old, size_t size)
{
	return is_doomed() ? NULL : REAL(realloc)(old, size);
}

#ifdef __SANITIZE_ADDRESS__
/* json-c loses the key that it fails to add, and the loader's memory only seems lost. */
INTERPOSED const char *__lsan_default_suppressions(void)
{
	return "leak:json_object_object_add_ex\nleak:ld-linux\n";
}
#endif

static const char *const outputs[] = { "llvm",	      "llvm-text",   "bolt",
				       "bolt-preagg", "from-counts", "counts",
				       "merged",      "folded",	     "json" };

#define NR_OUTPUTS ARRAY_SIZE(outputs)
#define NR_PROFILES 4
#define NR_COMPARED (NR_PROFILES + 1)

static void count_errors(void *nr, enum perf_fdo_log_level level, const char *message)
{
	*(int *)nr += level == PERF_FDO_LOG_ERROR;
}

static enum perf_fdo_status set_up(struct perf_fdo *fdo)
{
	enum perf_fdo_status status = perf_fdo__add_binary(fdo, "/proc/self/exe");

	for (size_t i = 0; i < NR_PROFILES && !status; i++)
		status = perf_fdo__add_profile(fdo, outputs[i], outputs[i]);
	status = status ?: perf_fdo__set_counts(fdo, "counts");
	status = status ?: perf_fdo__set_folded(fdo, "folded");
	status = status ?: perf_fdo__add_report(fdo, "json", "json");
	return status ?: perf_fdo__select(fdo, "pid", "1") ?: perf_fdo__start(fdo);
}

static enum perf_fdo_status feed(struct perf_fdo *fdo)
{
	struct spin_stream stream = spin_stream();
	struct perf_fdo_map map = spin_map(&stream);
	struct perf_fdo_sample sample = spin_sample(&stream);
	struct perf_fdo_verdict verdict = { sizeof(verdict) };
	enum perf_fdo_status status = perf_fdo__feed_bytes(fdo, &stream, sizeof(stream));

	status = status ?: perf_fdo__end_feed(fdo);
	status = status ?: perf_fdo__feed_event(fdo, &stream.attr, NULL, 0);
	status = status ?: perf_fdo__feed_map(fdo, &map);
	status = status ?: perf_fdo__feed_record(fdo, &stream.sample_header);
	status = status ?: perf_fdo__snapshot(fdo);
	status = status ?: perf_fdo__end_feed(fdo);
	status = status ?: perf_fdo__feed_hardware(fdo, "amd-lbrv2");
	status = status ?: perf_fdo__feed_map(fdo, &map);
	return status ?: perf_fdo__feed_sample(fdo, &sample, &verdict);
}

static enum perf_fdo_status convert(struct perf_fdo *fdo)
{
	return set_up(fdo) ?: feed(fdo) ?: perf_fdo__finish(fdo);
}

static enum perf_fdo_status merge(struct perf_fdo *fdo)
{
	return perf_fdo__set_counts(fdo, "merged") ?:
		perf_fdo__merge(fdo, (const char *[]){ "counts", "counts" }, NULL, 2,
				PERF_FDO_MERGE_FORCE);
}

static enum perf_fdo_status convert_counts(struct perf_fdo *fdo)
{
	enum perf_fdo_status status = perf_fdo__add_binary(fdo, "/proc/self/exe");

	status = status ?: perf_fdo__add_profile(fdo, "bolt", "from-counts");
	status = status ?: perf_fdo__start(fdo);
	return status ?: perf_fdo__read_file(fdo, "merged") ?: perf_fdo__finish(fdo);
}

/* Returns -1 for a failure that was not logged. */
static int run_session(enum perf_fdo_status (*work)(struct perf_fdo *fdo))
{
	int nr_errors = 0, status;
	struct perf_fdo_opts opts = { sizeof(opts), &nr_errors, count_errors };
	struct perf_fdo *fdo = perf_fdo__new(&opts);

	if (!fdo)
		return errno == ENOMEM ? PERF_FDO_IO_ERROR : -1;
	status = (int)work(fdo);
	perf_fdo__delete(fdo);
	return status && !nr_errors ? -1 : status;
}

static int run_sessions(void)
{
	return run_session(convert) ?: run_session(merge) ?: run_session(convert_counts);
}

static void remove_outputs(void)
{
	for (size_t i = 0; i < NR_OUTPUTS; i++)
		unlink(outputs[i]);
}

FIXTURE(scarce){};

FIXTURE_SETUP(scarce)
{
}

FIXTURE_TEARDOWN(scarce)
{
}

/* Only a fixture can have more time, which a sanitizer needs. */
TEST_F_TIMEOUT(scarce, each_allocation_may_fail, 500)
{
	static struct file_text expected[NR_COMPARED];
	char dir[] = "/tmp/fdo-test-XXXXXX";
	long nr = 0, nr_failed = 0, left = 0;

	ASSERT_NE(NULL, mkdtemp(dir));
	ASSERT_EQ(0, chdir(dir));
	ASSERT_EQ(PERF_FDO_OK, run_sessions());
	for (size_t i = 0; i < NR_COMPARED; i++)
		expected[i] = text_of(outputs[i]);

	while (!left) {
		int status;

		remove_outputs();
		countdown = ++nr;
		status = run_sessions();
		left = countdown;
		countdown = 0;

		nr_failed += status != 0;
		EXPECT_GE(status, 0) TH_LOG("allocation %ld failed in silence", nr);
		for (size_t i = 0; i < NR_COMPARED && !status; i++) {
			struct file_text text = text_of(outputs[i]);

			EXPECT_EQ(0, memcmp(&text, &expected[i], sizeof(text)))
			TH_LOG("allocation %ld changes the %s", nr, outputs[i]);
		}
	}
	TH_LOG("%ld of %ld allocations were needed", nr_failed, nr - 1);
	EXPECT_GT(nr_failed, nr / 4);
	remove_outputs();
	EXPECT_EQ(0, rmdir(dir));
	EXPECT_FALSE(has_leaked());
}

TEST_HARNESS_MAIN
