// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>

#include "cli/stand-in.h"

#define MAX_INPUTS 65536
#define MAX_LIST_SIZE (1 << 24)

struct call {
	const struct tool *tool;
	const char *values[NR_SETTINGS]; /* NULL for false */
	char *input_list;
};

static const struct tool_flag common_flags[] = {
	{ "help", SET_HELP },
	{ "h", SET_HELP },
	{ "version", SET_VERSION },
	{},
};

static const struct tool_flag *find_flag(const struct tool_flag *flag, const char *name, size_t len)
{
	while (flag->name && (strncmp(flag->name, name, len) || flag->name[len]))
		flag++;
	return flag->name ? flag : NULL;
}

static const char *dashes(const char *name)
{
	return name[1] ? "--" : "-";
}

static int call__set_switch(struct call *call, const struct tool_flag *flag, const char *value)
{
	if (!value || !strcasecmp(value, "true") || !strcmp(value, "1"))
		call->values[flag->setting] = "true";
	else if (!strcasecmp(value, "false") || !strcmp(value, "0"))
		call->values[flag->setting] = NULL;
	else
		return usage_error("--%s is true or false, not '%s'", flag->name, value);
	return 0;
}

/* Takes the flag at *@words, with one dash or two, and moves on to its value if that is apart. */
static int call__take_flag(struct call *call, char ***words)
{
	const char *word = **words, *name = word + 1 + (word[1] == '-');
	size_t len = strcspn(name, "=");
	const char *value = name[len] ? name + len + 1 : NULL;
	const struct tool_flag *flag =
		find_flag(call->tool->flags, name, len) ?: find_flag(common_flags, name, len);

	if (!flag)
		return usage_error("this %s is perf-fdo, which does not support %.*s; "
				   "'%s --help' lists the flags",
				   call->tool->name, (int)(name + len - word), word,
				   call->tool->name);
	if (flag->setting >= NR_VALUES)
		return call__set_switch(call, flag, value);
	value = value ?: *++*words;
	call->values[flag->setting] = value && *value ? value : NULL;
	return value ? 0 : usage_error("%s needs a value", word);
}

static int call__parse(struct call *call, char **words)
{
	int status = 0;

	memcpy(call->values, call->tool->defaults, sizeof(call->values));
	while (!status && *++words) {
		if (**words == '-' && (*words)[1])
			status = call__take_flag(call, &words);
		else if (call->tool->binary_is_operand && !call->values[SET_BINARY])
			call->values[SET_BINARY] = *words;
		else
			status = usage_error("unexpected '%s'", *words);
	}
	return status;
}

static int call__require(const struct call *call, enum setting setting)
{
	const struct tool_flag *flag = call->tool->flags;

	if (call->values[setting])
		return 0;
	while (flag->name && flag->setting != setting)
		flag++;
	if (!flag->name)
		return usage_error("%s needs the binary, after its flags", call->tool->name);
	return usage_error("%s needs %s%s", call->tool->name, dashes(flag->name), flag->name);
}

static int call__check(const struct call *call)
{
	const char *profiler = call->values[SET_PROFILER];

	if (profiler && strcmp(profiler, "perf") && strcmp(profiler, "perf_spe"))
		return usage_error("this %s is perf-fdo, which does not support --profiler=%s; "
				   "give it a perf recording",
				   call->tool->name, profiler);
	return call__require(call, SET_BINARY) ?:
		call__require(call, SET_INPUT) ?:
						 call__require(call, SET_OUTPUT);
}

static int call__read_input_list(struct call *call, const char *path)
{
	FILE *file = fopen(path, "re");
	size_t size = 0;

	call->input_list = calloc(1, MAX_LIST_SIZE + 1);
	if (file && call->input_list)
		size = fread(call->input_list, 1, MAX_LIST_SIZE, file);
	if (!file || !call->input_list || ferror(file))
		size = SIZE_MAX;
	if (file)
		fclose(file);
	if (size >= MAX_LIST_SIZE || strlen(call->input_list) != size)
		return usage_error("cannot read %s as a list of recordings", path);
	return 0;
}

static int call__add_inputs(struct call *call, struct args *args)
{
	const char *input = call->values[SET_INPUT], *separator = *input == '@' ? "\r\n" : ";";
	char *rest;

	if (!call->tool->takes_input_lists) {
		args->inputs[args->nr_inputs++] = input;
		return 0;
	}
	if (*input != '@')
		call->input_list = strdup(input);
	else if (call__read_input_list(call, input + 1))
		return PERF_FDO_IO_ERROR;

	for (rest = call->input_list; (input = strsep(&rest, separator));) {
		if (args->nr_inputs == MAX_INPUTS)
			return usage_error("more than %d recordings", MAX_INPUTS);
		if (*input && *input != '#')
			args->inputs[args->nr_inputs++] = input;
	}
	return args->nr_inputs ? 0 : usage_error("%s lists no recording", call->values[SET_INPUT]);
}

static void add_named(struct named_arg *list, int *nr, const char *name, const char *value)
{
	list[(*nr)++] = (struct named_arg){ name, value };
}

static int call__add_profiles(const struct call *call, struct args *args)
{
	const char *name = call->values[SET_FORMAT] ?: "", *order = call->values[SET_SYMBOL_ORDER];
	const struct tool_format *format = call->tool->formats;

	while (format->theirs && strcmp(format->theirs, name))
		format++;
	if (!format->theirs)
		return usage_error("this %s is perf-fdo, which does not support the format '%s'",
				   call->tool->name, name);
	add_named(args->profiles, &args->nr_profiles, format->ours, call->values[SET_OUTPUT]);

	if (order && strcmp(name, "propeller"))
		return usage_error("--propeller_symorder needs --format=propeller");
	if (order)
		add_named(args->profiles, &args->nr_profiles, "propeller-ld", order);
	return 0;
}

static void call__add_options(const struct call *call, struct args *args)
{
	const char *const *values = call->values;
	struct named_arg *options = args->profile_options;
	int *nr = &args->nr_profile_options;

	if (values[SET_GCOV_VERSION])
		add_named(options, nr, "gcov-version", values[SET_GCOV_VERSION]);
	if (call->tool->detects_context && !values[SET_NO_CONTEXT])
		add_named(options, nr, "detect-context", NULL);
	if (values[SET_MD5])
		add_named(options, nr, "llvm-md5", NULL);
	if (values[SET_SYMBOL_LIST])
		add_named(options, nr, "llvm-symbol-list", NULL);
	if (values[SET_PID])
		add_named(args->selections, &args->nr_selections, "pid", values[SET_PID]);
}

static int call__convert(struct call *call)
{
	struct args args;
	int status = args__init(&args, MAX_INPUTS) ?:
		call__add_inputs(call, &args)	   ?:
						     call__add_profiles(call, &args);

	if (!status) {
		args.binaries[args.nr_binaries++] = call->values[SET_BINARY];
		call__add_options(call, &args);
		status = cmd_convert(&args);
	}
	args__exit(&args);
	free(call->input_list);
	return status;
}

static void tool__print_help(const struct tool *tool)
{
	printf("usage: %s FLAG...%s\n\n"
	       "This is perf-fdo in the place of %s; see perf-fdo-installing(7).\n"
	       "It takes these flags, with one dash or two:\n\n",
	       tool->name, tool->binary_is_operand ? " BINARY" : "", tool->name);
	for (const struct tool_flag *flag = tool->flags; flag->name; flag++) {
		const char *preset = tool->defaults[flag->setting];

		printf("  %s%s", dashes(flag->name), flag->name);
		for (int i = 0; flag->setting == SET_FORMAT && tool->formats[i].theirs; i++)
			printf("%c%s", i ? '|' : '=', tool->formats[i].theirs);
		if (flag->setting < NR_VALUES && flag->setting != SET_FORMAT)
			printf("=VALUE");
		if (preset)
			printf(" (%s)", preset);
		putchar('\n');
	}
}

int stand_in(int argc, char **argv)
{
	struct call call = { .tool = tools };
	int status;

	while (call.tool->name && strcmp(call.tool->name, basename(argv[0])))
		call.tool++;
	if (!call.tool->name)
		return -1;

	status = call__parse(&call, argv);
	if (status)
		return status;
	if (call.values[SET_HELP])
		tool__print_help(call.tool);
	else if (call.values[SET_VERSION])
		printf("%s (perf-fdo " PERF_FDO_VERSION ")\n", call.tool->name);
	else
		return call__check(&call) ?: call__convert(&call);
	return 0;
}
