// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>

#include "dlfilter/options.h"

static const char *const show_names[] = { "all", "valid", "faulty", "none", NULL };

/* What follows @prefix in @word, or NULL. */
static const char *value_of(const char *word, const char *prefix)
{
	return strncmp(word, prefix, strlen(prefix)) ? NULL : word + strlen(prefix);
}

static int options__set_show(struct options *options, const char *name)
{
	for (int i = 0; show_names[i]; i++) {
		if (!strcmp(name, show_names[i])) {
			options->show = i;
			return 0;
		}
	}
	return usage_error("--show takes all, valid, faulty or none, not '%s'", name);
}

/* perf tells a dlfilter nothing of its own options. */
static bool perf_was_given_vmlinux(void)
{
	FILE *words = fopen("/proc/self/cmdline", "re");
	bool found = !words, is_dlarg = false;
	char *word = NULL;
	size_t size;

	while (!found && getdelim(&word, &size, '\0', words) > 0) {
		found = !is_dlarg && (value_of(word, "-k") || value_of(word, "--vm"));
		is_dlarg = !strcmp(word, "--dlarg");
	}
	free(word);
	if (words)
		fclose(words);
	return found;
}

static int refuse_what_perf_does(const struct args *args)
{
	if (args->nr_inputs)
		return usage_error("the recording is named with perf script's own -i");
	if (args->output || args->compat || args->compression_level ||
	    args->flags & (PERF_FDO_NO_REPAIR | PERF_FDO_CUT_GAPS))
		return usage_error("a dlfilter cannot write a stream; use perf fdo filter");

	for (int i = 0; i < args->nr_selections; i++) {
		const char *name = args->selections[i].name;

		if (!strcmp(name, "start-on") || !strcmp(name, "stop-on"))
			return usage_error("a dlfilter has no --%s; use perf script's own "
					   "--switch-on and --switch-off",
					   name);
		if (!strcmp(name, "event"))
			return usage_error("a dlfilter has no --event; use perf fdo convert");
	}
	return 0;
}

static int options__check(struct options *options)
{
	struct args *args = &options->args;
	int status = refuse_what_perf_does(args);

	if (status)
		return status;
	if (args->help)
		return usage_error("perf script -v --list-dlfilters shows the dlfilter's help");
	if (args->has_kernel && !options->perf_has_vmlinux)
		return usage_error("a kernel needs perf script's own -k VMLINUX too, "
				   "or perf resolves KASLR addresses wrongly");
	if (args->nr_profiles || args->out_dir || args->folded || args->counts)
		return 0;
	if (args->report || args->printed_report)
		args->flags |= PERF_FDO_CHECK;
	else if (options->show != SHOW_VALID && options->show != SHOW_FAULTY)
		return usage_error("the dlfilter has nothing to do; add --dlarg=--llvm=FILE, "
				   "--dlarg=--bolt=FILE or --dlarg=--show=faulty");
	return 0;
}

int options__parse(struct options *options, int nr, char **dlargs)
{
	int nr_words = 0, status = 0;

	*options = (struct options){ .words = calloc(nr + 2, sizeof(*options->words)) };
	if (!options->words) {
		perror("perf-fdo");
		return PERF_FDO_IO_ERROR;
	}
	options->perf_has_vmlinux = perf_was_given_vmlinux();
	options->words[nr_words++] = "dlfilter";

	for (int i = 0; i < nr && !status; i++) {
		const char *show = value_of(dlargs[i], "--show=");
		const char *hardware = value_of(dlargs[i], "--hardware=");

		if (show)
			status = options__set_show(options, show);
		else if (hardware)
			options->hardware = hardware;
		else
			options->words[nr_words++] = dlargs[i];
	}
	optind = 0;
	return status						      ?:
		args__parse(&options->args, nr_words, options->words) ?:
									options__check(options);
}

void options__exit(struct options *options)
{
	args__exit(&options->args);
	free(options->words);
}
