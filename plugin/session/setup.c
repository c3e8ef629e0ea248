// SPDX-License-Identifier: GPL-2.0-only
/* A session up to its start: what the host asks for. */
#include "base/thread.h"
#include "session/opts.h"
#include "session/feed.h"

/* Each takes memory, and one thread's reading keeps no more of them busy. */
#define MAX_DEFAULT_THREADS 8

#define KNOWN_FLAGS (PERF_FDO_STRICT | PERF_FDO_CHECK | PERF_FDO_NO_REPAIR | PERF_FDO_CUT_GAPS)

const char *perf_fdo__version(void)
{
	return PERF_FDO_VERSION;
}

static unsigned int default_nr_threads(void)
{
	unsigned int nr_cpus = nr_usable_cpus();

	return min(nr_cpus, MAX_DEFAULT_THREADS);
}

struct perf_fdo *perf_fdo__new(const struct perf_fdo_opts *opts)
{
	struct perf_fdo_opts host = {};
	struct perf_fdo *fdo;

	if (!opts__copy(&host, sizeof(host), opts)) {
		errno = EINVAL;
		return NULL;
	}
	fdo = calloc(1, sizeof(*fdo));
	if (!fdo)
		return NULL;
	fdo->host = host;
	fdo->nr_threads = default_nr_threads();
	fdo->binaries.diag = fdo->counts.diag = fdo->symbolizer.diag = &fdo->diag;
	fdo->symbolizer.names = &fdo->names;
	return fdo;
}

void perf_fdo__delete(struct perf_fdo *fdo)
{
	if (!fdo)
		return;
	feed__delete(fdo->feed);
	saver__exit(&fdo->saver);
	session__stop_prefetch(fdo);
	analysis__reset(&fdo->prefetched);
	vec_for_each(request, &fdo->profiles)
		free(request->path);
	vec__free(&fdo->profiles);
	vec_for_each(request, &fdo->reports)
		free(request->path);
	vec__free(&fdo->reports);
	vec_for_each(path, &fdo->input_paths)
		free(*path);
	vec__free(&fdo->input_paths);
	vec__free(&fdo->dir_formats);
	free(fdo->profile_dir);
	free(fdo->stream.path);
	free(fdo->folded_path);
	free(fdo->counts_path);
	free(fdo->kallsyms_path);
	fit__exit(&fdo->fit);
	free(fdo->old_profile_path);
	vec_for_each(format, &fdo->target.formats)
		free(format->why_not);
	vec__free(&fdo->target.formats);
	command_line__exit(&fdo->options);
	survey__exit(&fdo->survey);
	selection__exit(&fdo->selection);
	folded__exit(&fdo->folded);
	symbolizer__exit(&fdo->symbolizer);
	names__exit(&fdo->names);
	counts__exit(&fdo->counts);
	binaries__exit(&fdo->binaries);
	search__exit(&fdo->binaries.search);
	free(fdo);
}

enum perf_fdo_status session__report(struct perf_fdo *fdo, int err)
{
	if (!err)
		return PERF_FDO_OK;
	log_line(&fdo->host, PERF_FDO_LOG_ERROR, "%s",
		 err == -ENOMEM ? "out of memory" : fdo->diag.error);
	if (err == -EUNUSABLE && !*fdo->unusable)
		memcpy(fdo->unusable, fdo->diag.error, sizeof(fdo->unusable));
	if (err == -EINVAL)
		return PERF_FDO_BAD_USAGE;
	return err == -EUNUSABLE ? PERF_FDO_UNUSABLE : PERF_FDO_IO_ERROR;
}

void session__defer(struct perf_fdo *fdo, int err)
{
	enum perf_fdo_status status = session__report(fdo, err);

	if (status && fdo->deferred != PERF_FDO_IO_ERROR)
		fdo->deferred = status;
}

int session__expect(struct perf_fdo *fdo, enum session_step step, const char *caller)
{
	return fdo->step == step ?
		0 :
		diag__fail(&fdo->diag, EINVAL, "%s() was called out of turn", caller);
}

/* Replaces *@copy with a copy of @path. */
static int keep_path(struct perf_fdo *fdo, char **copy, const char *path, const char *caller)
{
	int err = session__expect(fdo, STEP_SETUP, caller);

	if (err)
		return err;
	if (!path || !*path)
		return diag__fail(&fdo->diag, EINVAL, "a file name is empty");
	free(*copy);
	*copy = strdup(path);
	return *copy ? 0 : -ENOMEM;
}

static int find_format(struct perf_fdo *fdo, const char *name, const struct profile_format **format)
{
	char known[256] = "";

	*format = profile_format__find(name);
	if (*format)
		return 0;
	for (int i = 0; profile_formats[i]; i++)
		append(known, sizeof(known), "%s%s", i ? ", " : "", profile_formats[i]->name);
	return diag__fail(&fdo->diag, EINVAL, "unknown format '%s'; choose from %s", name, known);
}

enum perf_fdo_status perf_fdo__set_flags(struct perf_fdo *fdo, unsigned int flags)
{
	int err = session__expect(fdo, STEP_SETUP, __func__);

	if (!err && flags & ~KNOWN_FLAGS)
		err = diag__fail(&fdo->diag, EINVAL, "unknown flags %#x", flags & ~KNOWN_FLAGS);
	if (!err)
		fdo->flags = flags;
	return session__report(fdo, err);
}

enum perf_fdo_status perf_fdo__set_threads(struct perf_fdo *fdo, int nr)
{
	int err = session__expect(fdo, STEP_SETUP, __func__);

	if (!err && (nr < 0 || nr > MAX_THREADS))
		err = diag__fail(&fdo->diag, EINVAL,
				 "the number of threads must be from 1 to %d, or 0 for the default",
				 MAX_THREADS);
	if (!err)
		fdo->nr_threads = (unsigned int)nr ?: default_nr_threads();
	return session__report(fdo, err);
}

enum perf_fdo_status perf_fdo__add_binary(struct perf_fdo *fdo, const char *path)
{
	int err = session__expect(fdo, STEP_SETUP, __func__);

	return session__report(fdo, err ?: binaries__add_named(&fdo->binaries, path));
}

enum perf_fdo_status perf_fdo__set_symfs(struct perf_fdo *fdo, const char *dir)
{
	int err = keep_path(fdo, &fdo->binaries.search.symfs, dir, __func__);

	if (!err)
		command_line__add_quoted(&fdo->options, "--symfs ", dir, "");
	return session__report(fdo, err);
}

enum perf_fdo_status perf_fdo__add_debug_dir(struct perf_fdo *fdo, const char *dir)
{
	char *copy = NULL;
	int err = keep_path(fdo, &copy, dir, __func__) ?:
		vec__push(&fdo->binaries.search.debug_dirs, copy);

	if (err)
		free(copy);
	else
		command_line__add_quoted(&fdo->options, "--debug-dir ", dir, "");
	return session__report(fdo, err);
}

enum perf_fdo_status perf_fdo__use_debuginfod(struct perf_fdo *fdo, const char *urls)
{
	urls = urls ?: secure_getenv("DEBUGINFOD_URLS");
	if (!urls || !*urls)
		return session__report(fdo,
				       diag__fail(&fdo->diag, EINVAL,
						  "no debuginfod server is named; "
						  "use --debuginfod=URL, or set DEBUGINFOD_URLS"));
	command_line__add_quoted(&fdo->options, "--debuginfod=", urls, "");
	return session__report(fdo, keep_path(fdo, &fdo->binaries.search.urls, urls, __func__));
}

enum perf_fdo_status perf_fdo__add_report(struct perf_fdo *fdo, const char *format,
					  const char *path)
{
	bool is_json = !strcmp(format, "json");
	char *copy = NULL;
	int err;

	if (is_json || !strcmp(format, "text"))
		err = keep_path(fdo, &copy, path, __func__) ?:
							      vec__push(&fdo->reports, is_json, copy);
	else
		err = diag__fail(&fdo->diag, EINVAL,
				 "unknown report format '%s'; choose from text, json", format);
	if (err)
		free(copy);
	return session__report(fdo, err);
}

static int add_profile(struct perf_fdo *fdo, const char *name, const char *path)
{
	const struct profile_format *format;
	char *copy = NULL;
	int err;

	err = find_format(fdo, name, &format) ?:
						keep_path(fdo, &copy, path, "perf_fdo__add_profile");
	if (!err)
		err = vec__push(&fdo->profiles, format, copy);
	if (err)
		free(copy);
	return err;
}

static int add_with_prefix(struct perf_fdo *fdo, const struct profile_format *format,
			   const char *prefix)
{
	char *path;
	int err;

	if (!prefix || !*prefix || !strcmp(prefix, "-"))
		return diag__fail(&fdo->diag, EINVAL, "Propeller's two files need a prefix");
	if (asprintf(&path, "%s%s", prefix, format->suffix) < 0)
		return -ENOMEM;
	err = add_profile(fdo, format->name, path);
	free(path);
	return err;
}

enum perf_fdo_status perf_fdo__add_profile(struct perf_fdo *fdo, const char *name, const char *path)
{
	if (strcmp(name, "propeller"))
		return session__report(fdo, add_profile(fdo, name, path));
	return session__report(fdo,
			       add_with_prefix(fdo, &propeller_cc_format, path) ?:
				       add_with_prefix(fdo, &propeller_ld_format, path));
}

static int set_profile_option(struct perf_fdo *fdo, const char *name, const char *value)
{
	struct profile_options *options = &fdo->profile_options;
	const struct {
		const char *name;
		bool *is_set;
	} switches[] = {
		{ "context", &options->context },    { "llvm-compress", &options->compress },
		{ "llvm-md5", &options->md5_names }, { "llvm-symbol-list", &options->symbol_list },
		{ "modules", &options->modules },    { "detect-context", &fdo->detects_context },
	};

	for (size_t i = 0; i < ARRAY_SIZE(switches); i++) {
		if (!strcmp(name, switches[i].name) && !value) {
			*switches[i].is_set = true;
			return 0;
		}
	}
	if (!strcmp(name, "context")) {
		if (strcmp(value, "full"))
			return diag__fail(&fdo->diag, EINVAL,
					  "--context takes no value but 'full'");
		options->context = options->full_contexts = true;
		return 0;
	}
	if (strcmp(name, "gcov-version"))
		return diag__fail(&fdo->diag, EINVAL,
				  "'%s' is no option of profiles, or takes no value", name);
	if (!value || *value < '1' || *value > '3' || value[1])
		return diag__fail(&fdo->diag, EINVAL, "the gcov version must be 1, 2 or 3");
	options->gcov_version = *value - '0';
	return 0;
}

enum perf_fdo_status perf_fdo__set_profile_option(struct perf_fdo *fdo, const char *name,
						  const char *value)
{
	int err = session__expect(fdo, STEP_SETUP, __func__);

	return session__report(fdo, err ?: set_profile_option(fdo, name, value));
}

static int add_dir_format(struct perf_fdo *fdo, const char *name)
{
	const struct profile_format *format;
	int err;

	if (!strcmp(name, "propeller"))
		return add_dir_format(fdo, propeller_cc_format.name) ?:
			add_dir_format(fdo, propeller_ld_format.name);

	err = find_format(fdo, name, &format);
	vec_for_each(listed, &fdo->dir_formats) {
		if (*listed == format)
			return 0;
	}
	return err ?: vec__push(&fdo->dir_formats, format);
}

enum perf_fdo_status perf_fdo__set_profile_dir(struct perf_fdo *fdo, const char *dir,
					       const char *formats)
{
	char *list = strdup(formats), *rest = list;
	int err = list ? keep_path(fdo, &fdo->profile_dir, dir, __func__) : -ENOMEM;

	if (!err)
		fdo->dir_formats.nr = 0;
	while (!err && rest)
		err = add_dir_format(fdo, strsep(&rest, ","));
	free(list);
	return session__report(fdo, err);
}

enum perf_fdo_status perf_fdo__set_stream(struct perf_fdo *fdo, const char *path)
{
	return session__report(fdo, keep_path(fdo, &fdo->stream.path, path, __func__));
}

static int find_reader(struct perf_fdo *fdo, const char *name)
{
	char known[256] = "";

	for (const struct dialect *const *dialect = old_dialects; *dialect; dialect++) {
		if (!strcmp((*dialect)->name, name)) {
			fdo->stream.opts.reader = *dialect;
			return 0;
		}
		append(known, sizeof(known), "%s%s", *known ? ", " : "", (*dialect)->name);
	}
	return diag__fail(&fdo->diag, EINVAL, "unknown reader '%s'; choose from %s", name, known);
}

enum perf_fdo_status perf_fdo__set_stream_compat(struct perf_fdo *fdo, const char *reader)
{
	return session__report(
		fdo, session__expect(fdo, STEP_SETUP, __func__) ?: find_reader(fdo, reader));
}

enum perf_fdo_status perf_fdo__set_stream_compression(struct perf_fdo *fdo, int level)
{
	int err = session__expect(fdo, STEP_SETUP, __func__);

	if (!err && (level < 0 || level > MAX_COMPRESSION_LEVEL))
		err = diag__fail(&fdo->diag, EINVAL, "the compression level must be from 0 to %d",
				 MAX_COMPRESSION_LEVEL);
	if (!err)
		fdo->stream.opts.compression_level = level;
	return session__report(fdo, err);
}

enum perf_fdo_status perf_fdo__set_folded(struct perf_fdo *fdo, const char *path)
{
	return session__report(fdo, keep_path(fdo, &fdo->folded_path, path, __func__));
}

enum perf_fdo_status perf_fdo__set_counts(struct perf_fdo *fdo, const char *path)
{
	return session__report(fdo, keep_path(fdo, &fdo->counts_path, path, __func__));
}

enum perf_fdo_status perf_fdo__set_kallsyms(struct perf_fdo *fdo, const char *path)
{
	return session__report(fdo, keep_path(fdo, &fdo->kallsyms_path, path, __func__));
}

enum perf_fdo_status perf_fdo__set_old_profile(struct perf_fdo *fdo, const char *path)
{
	return session__report(fdo, keep_path(fdo, &fdo->old_profile_path, path, __func__));
}

enum perf_fdo_status perf_fdo__select(struct perf_fdo *fdo, const char *key, const char *value)
{
	int err = session__expect(fdo, STEP_SETUP, __func__);

	err = err ?: selection__add(&fdo->selection, key, value, &fdo->diag);
	if (!err) {
		command_line__add(&fdo->options, "--%s", key);
		command_line__add_quoted(&fdo->options, "", value, "");
	}
	return session__report(fdo, err);
}

enum perf_fdo_status perf_fdo__expect_input(struct perf_fdo *fdo, const char *path)
{
	char *copy = NULL;
	int err = keep_path(fdo, &copy, path, __func__) ?: vec__push(&fdo->input_paths, copy);

	if (err)
		free(copy);
	return session__report(fdo, err);
}
