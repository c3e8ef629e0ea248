// SPDX-License-Identifier: GPL-2.0-only
/* The flags and defaults of the converters that the command can stand in for. */
#include "cli/stand-in.h"

static const struct tool_flag profgen_flags[] = {
	{ "binary", SET_BINARY },
	{ "perfdata", SET_INPUT },
	{ "pd", SET_INPUT },
	{ "perfscript", SET_INPUT },
	{ "ps", SET_INPUT },
	{ "output", SET_OUTPUT },
	{ "o", SET_OUTPUT },
	{ "format", SET_FORMAT },
	{ "pid", SET_PID },
	{ "kernel", SET_DETECTED },
	{ "use-md5", SET_MD5 },
	{ "populate-profile-symbol-list", SET_SYMBOL_LIST },
	{ "ignore-stack-samples", SET_NO_CONTEXT },
	{},
};

static const struct tool_format profgen_formats[] = {
	{ "extbinary", "llvm" },
	{ "text", "llvm-text" },
	{},
};

static const struct tool_flag llvm_prof_flags[] = {
	{ "binary", SET_BINARY },
	{ "profile", SET_INPUT },
	{ "profiler", SET_PROFILER },
	{ "out", SET_OUTPUT },
	{ "gcov", SET_OUTPUT },
	{ "format", SET_FORMAT },
	{ "propeller_symorder", SET_SYMBOL_ORDER },
	{ "propeller_output_module_name", SET_DETECTED },
	{ "prof_sym_list", SET_SYMBOL_LIST },
	{ "use_lbr", SET_DETECTED },
	{},
};

/* Whatever reads the old binary format reads extbinary too. */
static const struct tool_format llvm_prof_formats[] = {
	{ "text", "llvm-text" },
	{ "binary", "llvm" },
	{ "extbinary", "llvm" },
	{ "propeller", "propeller-cc" },
	{},
};

static const struct tool_flag propeller_flags[] = {
	{ "binary", SET_BINARY },
	{ "profile", SET_INPUT },
	{ "profiler", SET_PROFILER },
	{ "out", SET_OUTPUT },
	{ "cc_profile", SET_OUTPUT },
	{ "format", SET_FORMAT },
	{ "propeller_symorder", SET_SYMBOL_ORDER },
	{ "ld_profile", SET_SYMBOL_ORDER },
	{ "propeller_output_module_name", SET_DETECTED },
	{},
};

static const struct tool_format propeller_formats[] = { { "propeller", "propeller-cc" }, {} };

static const struct tool_flag gcov_flags[] = {
	{ "binary", SET_BINARY },
	{ "profile", SET_INPUT },
	{ "profiler", SET_PROFILER },
	{ "gcov", SET_OUTPUT },
	{ "gcov_version", SET_GCOV_VERSION },
	{ "use_lbr", SET_DETECTED },
	{},
};

static const struct tool_format gcov_formats[] = { { "gcov", "gcc" }, {} };

static const struct tool_flag bolt_flags[] = {
	{ "perfdata", SET_INPUT },
	{ "p", SET_INPUT },
	{ "o", SET_OUTPUT },
	{ "profile-format", SET_FORMAT },
	{ "pid", SET_PID },
	{ "nl", SET_DETECTED },
	{ "ba", SET_DETECTED },
	{ "basic-events", SET_DETECTED },
	{},
};

static const struct tool_format bolt_formats[] = { { "fdata", "bolt" }, {} };

const struct tool tools[] = {
	{
		.name = "llvm-profgen",
		.flags = profgen_flags,
		.formats = profgen_formats,
		.defaults[SET_FORMAT] = "extbinary",
		.detects_context = true,
	},
	{
		.name = "create_llvm_prof",
		.flags = llvm_prof_flags,
		.formats = llvm_prof_formats,
		.defaults[SET_BINARY] = "a.out",
		.defaults[SET_INPUT] = "perf.data",
		.defaults[SET_FORMAT] = "text",
		.takes_input_lists = true,
	},
	{
		.name = "generate_propeller_profiles",
		.flags = propeller_flags,
		.formats = propeller_formats,
		.defaults[SET_FORMAT] = "propeller",
		.takes_input_lists = true,
	},
	{
		.name = "create_gcov",
		.flags = gcov_flags,
		.formats = gcov_formats,
		.defaults[SET_BINARY] = "data.binary",
		.defaults[SET_INPUT] = "perf.data",
		.defaults[SET_OUTPUT] = "fbdata.afdo",
		.defaults[SET_FORMAT] = "gcov",
	},
	{
		.name = "perf2bolt",
		.flags = bolt_flags,
		.formats = bolt_formats,
		.defaults[SET_FORMAT] = "fdata",
		.binary_is_operand = true,
	},
	{},
};
