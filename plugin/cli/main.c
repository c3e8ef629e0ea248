// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "cli/cli.h"

static const struct command {
	const char *name;
	int (*run)(struct args *args);
} commands[] = {
	{ "check", cmd_check },
	{ "convert", cmd_convert },
	{ "filter", cmd_filter },
	{},
};

/* If a standard descriptor is closed, the next file would take its place and get our messages. */
static void plug_standard_fds(void)
{
	int fd;

	do
		fd = open("/dev/null", O_RDONLY);
	while (fd >= 0 && fd <= STDERR_FILENO);
	if (fd >= 0)
		close(fd);
}

/* The library maps what it reads. An unfinished output has no name, so it goes with us. */
static void on_bus_error(int signo)
{
	static const char message[] =
		"perf-fdo: error: a binary or another input was cut, or its disk failed, "
		"while it was read; run again with a copy that stays\n";

	(void)!write(STDERR_FILENO, message, sizeof(message) - 1);
	_exit(PERF_FDO_IO_ERROR);
}

static int run_command(const struct command *command, int argc, char **argv)
{
	struct args args;
	int status = args__parse(&args, argc, argv);

	if (!status && args.help)
		print_help(stdout);
	else if (!status)
		status = command->run(&args);
	args__exit(&args);
	return status;
}

int main(int argc, char **argv)
{
	int status;

	plug_standard_fds();
	signal(SIGBUS, on_bus_error);
	tune_heap();
	status = argc ? stand_in(argc, argv) : -1;
	if (status >= 0)
		return status;
	if (argc < 2) {
		print_help(stderr);
		return PERF_FDO_BAD_USAGE;
	}
	if (!strcmp(argv[1], "-h") || !strcmp(argv[1], "--help") || !strcmp(argv[1], "help")) {
		print_help(stdout);
		return 0;
	}
	if (!strcmp(argv[1], "--version") || !strcmp(argv[1], "version")) {
		puts("perf-fdo " PERF_FDO_VERSION);
		return 0;
	}

	if (!strcmp(argv[1], "diff"))
		return cmd_diff(argc - 1, argv + 1);
	if (!strcmp(argv[1], "merge"))
		return cmd_merge(argc - 1, argv + 1);
	if (!strcmp(argv[1], "probe"))
		return cmd_probe(argc - 1, argv + 1);
	if (!strcmp(argv[1], "record"))
		return cmd_record(argc - 1, argv + 1);
	for (const struct command *command = commands; command->name; command++) {
		if (!strcmp(argv[1], command->name))
			return run_command(command, argc - 1, argv + 1);
	}
	return usage_error("unknown command '%s'", argv[1]);
}
