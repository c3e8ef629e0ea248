// SPDX-License-Identifier: GPL-2.0-only
/* diff: how alike two profiles are. */
#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/cli.h"

enum {
	OPT_MIN_OVERLAP = 256,
	OPT_JSON,
	OPT_REPORT,
};

static const struct option options[] = {
	{ "min-overlap", required_argument, NULL, OPT_MIN_OVERLAP },
	{ "json", no_argument, NULL, OPT_JSON },
	{ "report", required_argument, NULL, OPT_REPORT },
	{ "quiet", no_argument, NULL, 'q' },
	{ "help", no_argument, NULL, 'h' },
	{},
};

struct diff_args {
	const char *a, *b, *report;
	double min_overlap;
	bool json, quiet, help;
};

static void print_diff_help(void)
{
	fputs("usage: perf fdo diff A B [--min-overlap X] [--json] [--report FILE] [-q]\n"
	      "\n"
	      "Says how far two profiles of one kind, or two counts files, overlap, and which\n"
	      "functions or binaries differ most. The lengths of the recordings do not matter.\n"
	      "A or B may be - for standard input.\n"
	      "\n"
	      "      --min-overlap X     fail below this overlap, such as 0.9 or 90%\n"
	      "      --json              print JSON instead of text\n"
	      "      --report FILE       also write the JSON to a file\n"
	      "  -q, --quiet             print no text but errors\n"
	      "  -h, --help              show this\n"
	      "\n"
	      "Exit status: 0 done, 1 cannot read or write, 2 wrong usage, 3 too little overlap.\n"
	      "\n"
	      "Example:\n"
	      "  perf fdo diff app.afdo new.afdo --min-overlap 80% && mv new.afdo app.afdo\n",
	      stdout);
}

static int parse_share(const char *text, double *share)
{
	size_t len = strspn(text, "0123456789.");
	bool is_percent = !strcmp(text + len, "%");
	char number[64], *end;

	/* Dividing by 100 would round once more, and 99.9% would not be 0.999. */
	snprintf(number, sizeof(number), "%.*s%s", (int)len, text, is_percent ? "e-2" : "");
	*share = strtod(number, &end);
	if (len && len < sizeof(number) / 2 && !*end && (is_percent || !text[len]) && *share <= 1)
		return 0;
	return usage_error("--min-overlap takes 0 to 1, or a percentage such as 90%%, not '%s'",
			   text);
}

static int diff_args__take(struct diff_args *args, int opt, char **argv)
{
	switch (opt) {
	case OPT_MIN_OVERLAP:
		return parse_share(optarg, &args->min_overlap);
	case OPT_REPORT:
		args->report = optarg;
		return optarg[0] == '-' && optarg[1] ? usage_error("--report needs a value") : 0;
	case OPT_JSON:
		args->json = true;
		return 0;
	case 'q':
		args->quiet = true;
		return 0;
	case 'h':
		args->help = true;
		return 0;
	case ':':
		return usage_error("%s needs a value", argv[optind - 1]);
	default:
		if (optopt && optopt < OPT_MIN_OVERLAP)
			return usage_error("diff has no option -%c", optopt);
		return usage_error("diff has no option %s", argv[optind - 1]);
	}
}

static int diff_args__parse(struct diff_args *args, int argc, char **argv)
{
	int opt, status = 0;

	while (!status && (opt = getopt_long(argc, argv, ":qh", options, NULL)) != -1)
		status = diff_args__take(args, opt, argv);
	if (status || args->help)
		return status;
	if (argc - optind != 2)
		return usage_error("diff takes two profiles");

	args->a = argv[optind];
	args->b = argv[optind + 1];
	if ((!strcmp(args->a, "-") || !strcmp(args->b, "-")) && isatty(STDIN_FILENO))
		return usage_error("standard input is a terminal; pipe a profile in, or name it");
	if (args->report && !strcmp(args->report, "-")) {
		args->report = NULL;
		args->json = true;
	}
	return 0;
}

static int run_diff(struct perf_fdo *fdo, const void *ctx)
{
	const struct diff_args *args = ctx;
	int status = 0;

	if (args->json || !args->quiet)
		status = perf_fdo__add_report(fdo, args->json ? "json" : "text", "-");
	if (!status && args->report)
		status = perf_fdo__add_report(fdo, "json", args->report);
	return status ?: (int)perf_fdo__diff(fdo, args->a, args->b, args->min_overlap);
}

int cmd_diff(int argc, char **argv)
{
	struct diff_args args = {};
	int status = diff_args__parse(&args, argc, argv);

	if (!status && args.help)
		print_diff_help();
	else if (!status)
		status = with_session(args.quiet ? -1 : 0, run_diff, &args);
	return status;
}
