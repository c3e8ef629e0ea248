/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Under the name of another converter, the command takes that tool's flags and runs convert. Each
 * tool is a table of its flags; any other flag is refused.
 */
#ifndef PERF_FDO_CLI_STAND_IN_H
#define PERF_FDO_CLI_STAND_IN_H

#include "cli/cli.h"

/* What a flag sets. */
enum setting {
	SET_BINARY,
	SET_INPUT,
	SET_OUTPUT,
	SET_FORMAT,
	SET_SYMBOL_ORDER,
	SET_GCOV_VERSION,
	SET_PID,
	SET_PROFILER,
	NR_VALUES,

	/* These are true or false. */
	SET_MD5 = NR_VALUES,
	SET_SYMBOL_LIST,
	SET_NO_CONTEXT,
	SET_DETECTED, /* a fact that we find out from the input */
	SET_HELP,
	SET_VERSION,
	NR_SETTINGS,
};

struct tool_flag {
	const char *name; /* without dashes */
	enum setting setting;
};

struct tool_format {
	const char *theirs, *ours;
};

struct tool {
	const char *name;
	const struct tool_flag *flags; /* both end with an empty one */
	const struct tool_format *formats;
	const char *defaults[NR_SETTINGS];
	bool binary_is_operand;
	bool takes_input_lists; /* "A;B", and "@FILE" with a name in each line */
	bool detects_context;
};

/* Ends with one that has no name. */
extern const struct tool tools[];

#endif
