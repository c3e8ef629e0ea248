// SPDX-License-Identifier: GPL-2.0-only
/* convert, filter and check: the same pass, for profiles, a stream or a report. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/cli.h"

static bool is_dash(const char *path)
{
	return !strcmp(path, "-");
}

static mode_t mode_of(const char *path)
{
	struct stat st;

	return (is_dash(path) ? fstat(STDIN_FILENO, &st) : stat(path, &st)) ? 0 : st.st_mode;
}

/* As in perf, a pipe counts. So does a file from "<", but not the script of a shell. */
static bool stdin_has_recording(void)
{
	mode_t mode = mode_of("-");
	char magic[9] = "";

	if (S_ISFIFO(mode) || S_ISSOCK(mode))
		return true;
	return S_ISREG(mode) && pread(STDIN_FILENO, magic, sizeof(magic) - 1, 0) > 0 &&
		(!strcmp(magic, "PERFILE2") || !strcmp(magic, "2ELIFREP") ||
		 !strcmp(magic, "PERFFILE") || !strcmp(magic, COUNTS_MAGIC));
}

static bool is_terminal(const char *path, int dash_fd)
{
	struct stat st;
	bool result;
	int fd;

	if (is_dash(path))
		return isatty(dash_fd);
	if (stat(path, &st) || !S_ISCHR(st.st_mode))
		return false;
	fd = open(path, O_WRONLY | O_NOCTTY | O_NONBLOCK);
	result = fd >= 0 && isatty(fd);
	if (fd >= 0)
		close(fd);
	return result;
}

static void on_interrupt(int signo)
{
	static const char notice[] =
		"\nperf-fdo: reading on to the end of the input; Ctrl-\\ quits at once\n";
	static volatile sig_atomic_t nr_interrupts;
	int saved = errno;

	/* The first Ctrl-C is meant for perf record. Only one who presses again needs advice. */
	if (++nr_interrupts == 2 && isatty(STDERR_FILENO))
		(void)!write(STDERR_FILENO, notice, sizeof(notice) - 1);
	errno = saved;
}

/*
 * Ctrl-C reaches the whole pipeline, and is how a recording ends: perf flushes, then we write.
 * Files can be read again, so there a filter yields to the second one, and convert to the first.
 */
static void handle_interrupts(const struct args *args)
{
	struct sigaction action = { .sa_handler = on_interrupt, .sa_flags = SA_RESTART };
	bool live = false;

	for (int i = 0; i < args->nr_inputs; i++) {
		mode_t mode = mode_of(args->inputs[i]);

		live |= !S_ISREG(mode) && !S_ISDIR(mode);
	}
	if (!live)
		action.sa_flags |= (int)SA_RESETHAND;
	if (live || args->output)
		sigaction(SIGINT, &action, NULL);
	if (live && args->counts)
		defer_termination();
}

/* -1, which the library refuses, for anything but a small number. */
static int number_of(const char *text)
{
	size_t len = strspn(text, "0123456789");

	return len && len < 4 && !text[len] ? (int)strtol(text, NULL, 10) : -1;
}

static int set_up_stream(struct perf_fdo *fdo, const struct args *args)
{
	int status = perf_fdo__set_stream(fdo, args->output);

	if (!status && args->compat)
		status = perf_fdo__set_stream_compat(fdo, args->compat);
	if (!status && args->compression_level)
		status = perf_fdo__set_stream_compression(fdo, number_of(args->compression_level));
	return status;
}

static int set_up_reports(struct perf_fdo *fdo, const struct args *args)
{
	int status = args->report ? (int)perf_fdo__add_report(fdo, "json", args->report) : 0;

	if (!status && args->old_profile)
		status = perf_fdo__set_old_profile(fdo, args->old_profile);
	if (!status && args->printed_report)
		status = perf_fdo__add_report(fdo, args->printed_report, "-");
	return status;
}

int args__set_up(struct perf_fdo *fdo, const struct args *args)
{
	int status = (int)perf_fdo__set_flags(fdo, args->flags) ?: set_up_reports(fdo, args);

	if (!status && args->nr_threads)
		status = perf_fdo__set_threads(fdo, number_of(args->nr_threads));
	for (int i = 0; i < args->nr_profiles && !status; i++)
		status =
			perf_fdo__add_profile(fdo, args->profiles[i].name, args->profiles[i].value);
	for (int i = 0; i < args->nr_profile_options && !status; i++)
		status = perf_fdo__set_profile_option(fdo, args->profile_options[i].name,
						      args->profile_options[i].value);
	if (!status && args->out_dir)
		status =
			perf_fdo__set_profile_dir(fdo, args->out_dir, args->formats ?: "llvm,bolt");
	if (!status && args->folded)
		status = perf_fdo__set_folded(fdo, args->folded);
	if (!status && args->counts)
		status = perf_fdo__set_counts(fdo, args->counts);
	if (!status)
		status = args__schedule_counts(fdo, args);
	if (!status && args->kallsyms)
		status = perf_fdo__set_kallsyms(fdo, args->kallsyms);
	if (!status && args->output)
		status = set_up_stream(fdo, args);
	for (int i = 0; i < args->nr_selections && !status; i++)
		status = perf_fdo__select(fdo, args->selections[i].name, args->selections[i].value);
	if (!status && args->symfs)
		status = perf_fdo__set_symfs(fdo, args->symfs);
	for (int i = 0; i < args->nr_debug_dirs && !status; i++)
		status = perf_fdo__add_debug_dir(fdo, args->debug_dirs[i]);
	if (!status && args->debuginfod)
		status = perf_fdo__use_debuginfod(fdo, args->debuginfod_urls);
	for (int i = 0; i < args->nr_binaries && !status; i++)
		status = perf_fdo__add_binary(fdo, args->binaries[i]);
	for (int i = 0; i < args->nr_inputs && !status; i++) {
		if (!is_dash(args->inputs[i]))
			status = perf_fdo__expect_input(fdo, args->inputs[i]);
	}
	return status ?: (int)perf_fdo__start(fdo);
}

static int check_terminals(const struct args *args)
{
	int nr_dashes = 0;

	if (args->output && is_terminal(args->output, STDOUT_FILENO))
		return usage_error("a perf stream is not for a terminal; "
				   "pipe it on, use -o FILE, or use convert");
	if (args->counts && is_terminal(args->counts, STDOUT_FILENO))
		return usage_error("counts are not for a terminal; name a file");
	for (int i = 0; i < args->nr_profiles; i++) {
		if (!strcmp(args->profiles[i].name, "llvm") &&
		    is_terminal(args->profiles[i].value, STDOUT_FILENO))
			return usage_error(
				"a binary profile is not for a terminal; use --llvm-text");
	}
	for (int i = 0; i < args->nr_inputs; i++)
		nr_dashes += is_dash(args->inputs[i]);
	nr_dashes += args->old_profile && is_dash(args->old_profile);
	if (nr_dashes > 1)
		return usage_error("standard input can be read only once");
	if (nr_dashes && isatty(STDIN_FILENO))
		return usage_error("standard input is a terminal; "
				   "pipe perf record -o - in, or use -i FILE");
	return 0;
}

struct run {
	const struct args *args;
	int (*read)(struct perf_fdo *fdo, void *ctx);
	void *ctx;
};

static int run_steps(struct perf_fdo *fdo, const void *ctx)
{
	const struct run *run = ctx;
	int status = args__set_up(fdo, run->args) ?: run->read(fdo, run->ctx);

	return status ?: (int)perf_fdo__finish(fdo);
}

int args__run(const struct args *args, int (*read)(struct perf_fdo *fdo, void *ctx), void *ctx)
{
	if (args->counts)
		save_on_request();
	return check_terminals(args) ?:
		with_session(args->verbosity, run_steps, &(struct run){ args, read, ctx });
}

static int read_inputs(struct perf_fdo *fdo, void *ctx)
{
	const struct args *args = ctx;
	int dash = 0, status;

	while (dash < args->nr_inputs && !is_dash(args->inputs[dash]))
		dash++;
	status = perf_fdo__read_files(fdo, args->inputs, dash);
	if (!status && dash < args->nr_inputs)
		status = perf_fdo__read(fdo, STDIN_FILENO, "standard input");
	if (!status && dash < args->nr_inputs)
		status = perf_fdo__read_files(fdo, args->inputs + dash + 1,
					      args->nr_inputs - dash - 1);
	reading_has_ended();
	return status;
}

static int run(struct args *args)
{
	int status;

	handle_interrupts(args);
	status = args__run(args, read_inputs, args);
	terminate_if_deferred();
	return status;
}

static int run_without_stream(struct args *args, const char *command)
{
	if (args->output)
		return usage_error("%s writes no stream; name profiles with --llvm or --bolt",
				   command);
	if (args->compat || args->compression_level ||
	    args->flags & (PERF_FDO_NO_REPAIR | PERF_FDO_CUT_GAPS))
		return usage_error(
			"%s writes no stream; --compat, -z, --cut-gaps and --no-repair are for filter",
			command);
	if (!args->nr_inputs &&
	    !(args->old_profile && args->nr_binaries && args->flags & PERF_FDO_CHECK))
		args->inputs[args->nr_inputs++] = stdin_has_recording() ? "-" : "perf.data";
	return run(args);
}

int cmd_check(struct args *args)
{
	bool has_profile = args->out_dir || args->folded || args->counts;

	for (int i = 0; i < args->nr_profiles; i++)
		has_profile |= strcmp(args->profiles[i].name, "heatmap") != 0;
	if (has_profile)
		return usage_error(
			"check writes no profiles; use convert, with --report if need be");

	args->flags |= PERF_FDO_CHECK;
	if (!args->printed_report && !(args->report && is_dash(args->report)))
		args->printed_report = "text";
	/* The report has the warnings. */
	args->verbosity = args->verbosity ?: -1;
	return run_without_stream(args, "check");
}

int cmd_convert(struct args *args)
{
	if (!args->nr_profiles && !args->out_dir && !args->folded && !args->counts &&
	    !args->output) {
		if (!args->report && !args->printed_report)
			return usage_error("convert needs a profile to write, "
					   "such as --llvm FILE or --bolt FILE");
		args->flags |= PERF_FDO_CHECK;
	}
	return run_without_stream(args, "convert");
}

int cmd_filter(struct args *args)
{
	if (args->nr_inputs > 1)
		return usage_error("filter takes one input");

	if (!args->nr_inputs)
		args->inputs[args->nr_inputs++] = "-";
	if (!args->output)
		args->output = "-";
	return run(args);
}
