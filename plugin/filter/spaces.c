// SPDX-License-Identifier: GPL-2.0-only
#include "base/tree.h"
#include "filter/huge-text.h"
#include "filter/spaces.h"

/* Files come back, and it takes a while to find one on disk, so a sweep waits for this much. */
#define MIN_SWEEP_BYTES (2 * MiB)

struct mapped_file {
	struct recorded_file recorded;
	u64 inode; /* tells a file from its successor at that path */
	struct binary *_Atomic binary; /* NULL until a branch hits the file */
	bool is_mapped; /* during a sweep */
};

struct process {
	u32 pid;
	u32 nr_other_threads;
	bool leader_exited;
	bool unsettled;
	bool has_program;
	bool is_old; /* it ran before the recording began */
	u64 last_seen;
	u64 layout, layout_since; /* each change gives the mappings a new number */
	struct maps maps;
	struct huge_text huge_text;
};

static int process__cmp(const void *a, const void *b)
{
	return cmp(((const struct process *)a)->pid, ((const struct process *)b)->pid);
}

static bool process__is_dead(const struct process *process)
{
	return process->leader_exited && !process->nr_other_threads;
}

/* Adds @process to the totals. Before it changes, a @sign of -1 takes it out. */
static void spaces__account(struct spaces *spaces, const struct process *process, int sign)
{
	const struct maps *maps = &process->maps;

	spaces->nr_maps += sign * (maps->live.nr + maps->retired.nr);
	if (!process->is_old)
		spaces->size += sign *
			(sizeof(*process) +
			 (maps->live.cap + maps->retired.cap) * sizeof(struct map));
}

static void process__delete(void *process)
{
	maps__exit(&((struct process *)process)->maps);
	free(process);
}

static int mapped_file__cmp(const void *left, const void *right)
{
	const struct mapped_file *a = left, *b = right;

	return cmp(a->inode, b->inode)			   ?:
		strcmp(a->recorded.path, b->recorded.path) ?:
		build_id__cmp(&a->recorded.build_id, &b->recorded.build_id);
}

void spaces__init(struct spaces *spaces, const struct header *header, struct binaries *binaries)
{
	*spaces = (struct spaces){ .header = header, .binaries = binaries };
}

void spaces__exit(struct spaces *spaces)
{
	tdestroy(spaces->processes, process__delete);
	tdestroy(spaces->files, free);
	vec__free(&spaces->unsettled);
	vec__free(&spaces->kernel.list);
}

static struct process *spaces__find(const struct spaces *spaces, u32 pid)
{
	struct process key = { .pid = pid },
		       **found = tfind(&key, &spaces->processes, process__cmp);

	return found ? *found : NULL;
}

static struct process *spaces__findnew(struct spaces *spaces, const struct sideband *change)
{
	struct process new = { .pid = change->pid };
	struct process *process = spaces__find(spaces, change->pid);

	if (process)
		return process;
	new.is_old = !change->time && spaces->nr_processes < MAX_OLD_PROCESSES;
	process = tree__add_copy(&spaces->processes, &new, sizeof(new), process__cmp);
	if (process) {
		spaces->nr_processes++;
		spaces__account(spaces, process, 1);
	}
	return process;
}

static struct mapped_file *spaces__findnew_file(struct spaces *spaces,
						const struct sideband *change)
{
	struct mapped_file key = { { change->name, change->build_id }, change->inode };
	struct mapped_file **found, *file;
	size_t size = strlen(change->name) + 1;

	found = tfind(&key, &spaces->files, mapped_file__cmp);
	if (found)
		return *found;
	file = malloc(sizeof(*file) + size);
	if (!file)
		return NULL;
	*file = key;
	file->recorded.path = memcpy(file + 1, change->name, size);
	if (!tsearch(file, &spaces->files, mapped_file__cmp)) {
		free(file);
		return NULL;
	}
	spaces->nr_files++;
	spaces->new_files_size += sizeof(*file) + size;
	return file;
}

static void mark_files(const struct map *maps, size_t nr)
{
	for (size_t i = 0; i < nr; i++)
		maps[i].file->is_mapped = true;
}

static void process__mark_files(const void *node, VISIT visit, int depth)
{
	const struct maps *maps = &(*(struct process *const *)node)->maps;

	if (visit != postorder && visit != leaf)
		return;
	mark_files(maps->live.at, maps->live.nr);
	mark_files(maps->retired.at, maps->retired.nr);
}

/* Forgets the files that nothing maps any more. */
static int spaces__sweep_files(struct spaces *spaces)
{
	struct mapped_file **files = tree__list(spaces->files, spaces->nr_files);

	if (!files)
		return -ENOMEM;
	mark_files(spaces->kernel.list.at, spaces->kernel.list.nr);
	twalk(spaces->processes, process__mark_files);
	for (struct mapped_file **file = files; *file; file++) {
		if ((*file)->is_mapped) {
			(*file)->is_mapped = false;
			continue;
		}
		tdelete(*file, &spaces->files, mapped_file__cmp);
		free(*file);
		spaces->nr_files--;
	}
	spaces->new_files_size = 0;
	free(files);
	return 0;
}

/* A sweep visits every mapping, so many of them make it rarer. */
static bool spaces__should_sweep(const struct spaces *spaces)
{
	return spaces->new_files_size >
		MIN_SWEEP_BYTES + 8 * (spaces->nr_maps + spaces->nr_processes);
}

/* Of a process that it found running, perf may list the libraries first. */
static bool may_be_program(const char *path)
{
	return *path == '/' && !ends_with(path, ".so") && !strstr(base_name(path), ".so.");
}

static int spaces__map(struct spaces *spaces, struct process *process,
		       const struct sideband *change)
{
	struct map map = {
		.start = change->start,
		.end = change->start + change->len,
		.pgoff = change->pgoff,
		.since = change->time,
		.until = UINT64_MAX,
	};

	if (change->name) {
		map.file = spaces__findnew_file(spaces, change);
		if (!map.file)
			return -ENOMEM;
		if (!process->has_program && may_be_program(change->name))
			process->has_program = map.file->recorded.mapped_first = true;
		/* Old kernels gave the vDSO its address for an offset. */
		if (change->name[0] == '[')
			map.pgoff = 0;
		if (map.pgoff >= MAX_OFFSET || change->len > MAX_OFFSET - map.pgoff)
			map.file = NULL;
	}
	if (huge_text__adopt(&process->huge_text, &map, &process->maps, change))
		diag__list(spaces->header->input->diag, FINDING_HUGE_PAGE_TEXT, "%s",
			   base_name(map.file->recorded.path));
	spaces->last_mapper = process;
	if (process->maps.live.nr >= MAX_LIVE_MAPS)
		diag__note(spaces->header->input->diag, FINDING_FORGOTTEN,
			   maps__thin_out(&process->maps));
	return maps__add(&process->maps, &map);
}

static int process__restart(struct process *process, struct process *parent, u64 time)
{
	if (parent)
		parent->last_seen = max(parent->last_seen, time);
	process->leader_exited = false;
	process->nr_other_threads = 0;
	process->has_program = parent && parent->has_program;
	if (parent == process)
		return 0;
	return maps__clear(&process->maps, time) ?:
		(parent ? maps__inherit(&process->maps, &parent->maps, time) : 0);
}

static int spaces__change(struct spaces *spaces, struct process *process,
			  const struct sideband *change)
{
	switch (change->kind) {
	case SIDEBAND_MAP:
		return spaces__map(spaces, process, change);
	case SIDEBAND_EXEC:
		return process__restart(process, NULL, change->time);
	case SIDEBAND_NEW_PROCESS:
		return process__restart(process, spaces__find(spaces, change->parent),
					change->time);
	case SIDEBAND_NEW_THREAD:
		process->nr_other_threads++;
		break;
	case SIDEBAND_THREAD_EXIT:
		process->nr_other_threads -= process->nr_other_threads > 0;
		break;
	case SIDEBAND_LEADER_EXIT:
		process->leader_exited = true;
		break;
	default:
		break;
	}
	return 0;
}

static bool process__has_past(const struct process *process)
{
	return process->maps.retired.nr || process__is_dead(process);
}

static int spaces__map_kernel(struct spaces *spaces, const struct sideband *change)
{
	bool is_kernel = sideband__maps_kernel(change);
	struct sideband named = *change;
	struct mapped_file *file;

	if (is_kernel)
		named.name = KERNEL_MAP_NAME;
	file = spaces__findnew_file(spaces, &named);
	if (!file)
		return -ENOMEM;

	file->recorded.kind = is_kernel ? KIND_KERNEL : KIND_MODULE;
	spaces->kernel_layout = ++spaces->nr_layouts;
	return kernel_maps__add(&spaces->kernel, change, file);
}

static void spaces__remove(struct spaces *spaces, struct process *process)
{
	if (spaces->focus == process)
		spaces->focus = NULL;
	if (spaces->last_mapper == process)
		spaces->last_mapper = NULL;
	spaces__account(spaces, process, -1);
	spaces->nr_processes--;
	tdelete(process, &spaces->processes, process__cmp);
	process__delete(process);
}

static void spaces__prune(struct spaces *spaces, struct process *process, u64 time)
{
	spaces__account(spaces, process, -1);
	maps__prune(&process->maps, time);
	spaces__account(spaces, process, 1);
}

static int process__cmp_idleness(const void *left, const void *right)
{
	const struct process *a = *(struct process *const *)left;
	const struct process *b = *(struct process *const *)right;

	return cmp(a->last_seen, b->last_seen) ?: process__cmp(a, b);
}

static bool spaces__has_room(const struct spaces *spaces)
{
	return spaces->size <= MAX_SPACES_BYTES / 4 * 3;
}

/* What only a late sample could need goes first. @list gets a NULL for each that is removed. */
static void spaces__forget(struct spaces *spaces, struct process **list, size_t nr)
{
	for (size_t i = 0; i < nr && !spaces__has_room(spaces); i++) {
		spaces__prune(spaces, list[i], UINT64_MAX);
		if (process__is_dead(list[i])) {
			spaces__remove(spaces, list[i]);
			list[i] = NULL;
		}
	}
	for (size_t i = 0; i < nr && !spaces__has_room(spaces); i++) {
		if (list[i] && !list[i]->is_old) {
			diag__note(spaces->header->input->diag, FINDING_FORGOTTEN, 1);
			spaces__remove(spaces, list[i]);
			list[i] = NULL;
		}
	}
}

static int spaces__make_room(struct spaces *spaces)
{
	size_t nr = spaces->nr_processes;
	struct process **list = tree__list(spaces->processes, nr);

	if (!list)
		return -ENOMEM;
	qsort(list, nr, sizeof(struct process *), process__cmp_idleness);
	spaces__forget(spaces, list, nr);

	spaces->unsettled.nr = 0;
	for (size_t i = 0; i < nr; i++) {
		if (list[i] && list[i]->unsettled)
			spaces->unsettled.at[spaces->unsettled.nr++] = list[i];
	}
	free(list);
	return 0;
}

static void spaces__forget_settled(struct spaces *spaces)
{
	u64 time = spaces->settled;
	size_t kept = 0;

	vec_for_each(entry, &spaces->unsettled) {
		struct process *process = *entry;

		if (process__is_dead(process) && process->last_seen < time &&
		    vec__last(&spaces->unsettled) - entry >= NR_DEAD_KEPT) {
			spaces__remove(spaces, process);
			continue;
		}
		spaces__prune(spaces, process, time);
		process->unsettled = process__has_past(process);
		if (process->unsettled)
			spaces->unsettled.at[kept++] = process;
	}
	spaces->unsettled.nr = kept;
	spaces->settled = 0;
}

int spaces__apply(struct spaces *spaces, const struct sideband *change)
{
	struct process *process;
	int err;

	if (spaces->settled)
		spaces__forget_settled(spaces);
	if (spaces__should_sweep(spaces) && spaces__sweep_files(spaces))
		return -ENOMEM;
	if (spaces->size > MAX_SPACES_BYTES && spaces__make_room(spaces))
		return -ENOMEM;
	if (change->kind == SIDEBAND_KERNEL_MAP)
		return spaces__map_kernel(spaces, change);
	if (change->kind == SIDEBAND_RENAME)
		return 0;
	process = spaces__findnew(spaces, change);
	if (!process)
		return -ENOMEM;
	process->last_seen = max(process->last_seen, change->time);
	process->layout = ++spaces->nr_layouts;
	process->layout_since = max(process->layout_since, change->time);
	spaces__account(spaces, process, -1);
	err = spaces__change(spaces, process, change);
	spaces__account(spaces, process, 1);
	if (err)
		return err;
	if (spaces->nr_maps > MAX_MAPPINGS)
		return input__damaged(spaces->header->input, change->offset,
				      "more than %zu mappings exist at once", MAX_MAPPINGS);

	if (process->unsettled || !process__has_past(process))
		return 0;
	err = vec__push(&spaces->unsettled, process);
	process->unsettled = !err;
	return err;
}

void spaces__settle(struct spaces *spaces, u64 time)
{
	spaces->settled = max(spaces->settled, time);
}

void spaces__focus(struct spaces *spaces, u32 pid, u64 time, struct focus *focus)
{
	struct process *process = spaces->focus;

	if (pid == NO_PID)
		process = spaces->last_mapper;
	else if (!process || process->pid != pid)
		process = spaces__find(spaces, pid);
	*focus = (struct focus){ process, time, spaces->kernel_layout };
	if (!process)
		return;

	spaces->focus = process;
	process->last_seen = max(process->last_seen, time);
	if (process->layout < spaces->kernel_layout)
		process->layout = ++spaces->nr_layouts;
	focus->layout = time >= process->layout_since ? process->layout : ++spaces->nr_layouts;
}

/* This waits for the first hit, as perf inject -b sends a build ID only then. */
static const struct binary *spaces__binary_of(struct spaces *spaces, const struct focus *focus,
					      struct mapped_file *file)
{
	struct recorded_file recorded;
	struct binary *binary;

	if (likely(file->binary) || spaces->error)
		return file->binary;
	recorded = file->recorded;
	recorded.pid = recorded.kind == KIND_USER ? focus->process->pid : NO_PID;
	recorded.release = features__string(&spaces->header->features, FEATURE_OSRELEASE);
	if (!build_id__known(&recorded.build_id))
		recorded.build_id = header__build_id(spaces->header, recorded.path);
	spaces->error = binaries__identify(spaces->binaries, &recorded, &binary);
	if (!spaces->error)
		file->binary = binary;
	return file->binary;
}

static const struct map *focus__map_at(const struct focus *focus, u64 address)
{
	return focus->process ? maps__find(&focus->process->maps, address, focus->time) : NULL;
}

const struct binary *spaces__locate(struct spaces *spaces, const struct focus *focus, u64 address,
				    u64 *offset)
{
	const struct map *map = focus__map_at(focus, address);

	if (!map)
		return NULL;
	*offset = address - map->start + map->pgoff;
	return spaces__binary_of(spaces, focus, map->file);
}

/* A module is mapped by its path, or as "[name]". */
static bool is_kernel_file(const struct mapped_file *file)
{
	return file && (file->recorded.path[0] == '/' || file->recorded.path[0] == '[');
}

/* The result holds @address, and may have no file. */
static struct map spaces__map_at(const struct spaces *spaces, const struct focus *focus,
				 u64 address)
{
	const struct map *found;
	struct map map;

	if (!is_kernel_address(address)) {
		found = address ? focus__map_at(focus, address) : NULL;
		return found ? *found : (struct map){ address, address + 1 };
	}
	map = kernel_maps__find(&spaces->kernel, address);
	if (!is_kernel_file(map.file))
		map.file = NULL;
	return map;
}

static struct translation map__translation(const struct map *map, const struct binary *binary)
{
	struct translation translation = { map->start, map->end - map->start };
	u32 fileless = is_kernel_address(map->start) ? BINARY_KERNEL : BINARY_UNMAPPED;

	if (!binary) {
		translation.bias = location__of(map->start ? fileless : BINARY_NONE, 0);
	} else if (!binary->wanted) {
		translation.bias = location__of(binary->id, 0);
	} else {
		translation.bias = location__of(binary->id, map->pgoff) - map->start;
		translation.mask = UINT64_MAX;
	}
	return translation;
}

struct translation spaces__translate(struct spaces *spaces, const struct focus *focus, u64 address)
{
	struct map map = spaces__map_at(spaces, focus, address);

	return map__translation(&map, map.file ? spaces__binary_of(spaces, focus, map.file) : NULL);
}

bool spaces__peek(const struct spaces *spaces, const struct focus *focus, u64 address,
		  struct translation *translation)
{
	struct map map = spaces__map_at(spaces, focus, address);
	const struct binary *binary = map.file ? map.file->binary : NULL;
	bool is_known = binary || !map.file;

	*translation = is_known ? map__translation(&map, binary) : (struct translation){};
	return is_known;
}
