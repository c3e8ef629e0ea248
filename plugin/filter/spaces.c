// SPDX-License-Identifier: GPL-2.0-only
#include "base/tree.h"
#include "filter/huge-text.h"
#include "filter/spaces.h"

struct mapped_file {
	struct recorded_file recorded;
	struct binary *_Atomic binary; /* NULL until a branch hits the file */
};

struct process {
	u32 pid;
	u32 nr_other_threads;
	bool leader_exited;
	bool unsettled;
	bool has_program;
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

static size_t process__nr_maps(const struct process *process)
{
	return process->maps.live.nr + process->maps.retired.nr;
}

static void process__delete(void *process)
{
	maps__exit(&((struct process *)process)->maps);
	free(process);
}

static int mapped_file__cmp(const void *left, const void *right)
{
	const struct recorded_file *a = left, *b = right;

	return strcmp(a->path, b->path) ?: build_id__cmp(&a->build_id, &b->build_id);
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

static struct process *spaces__findnew(struct spaces *spaces, u32 pid)
{
	struct process new = { .pid = pid };

	return spaces__find(spaces, pid) ?:
		tree__add_copy(&spaces->processes, &new, sizeof(new), process__cmp);
}

static struct mapped_file *spaces__findnew_file(struct spaces *spaces,
						const struct sideband *change)
{
	struct mapped_file key = { { change->name, change->build_id } }, **found, *file;
	size_t size = strlen(change->name) + 1;

	found = tfind(&key, &spaces->files, mapped_file__cmp);
	if (found)
		return *found;
	file = malloc(sizeof(*file) + size);
	if (!file)
		return NULL;
	*file = key;
	file->recorded.path = memcpy(file + 1, change->name, size);
	if (tsearch(file, &spaces->files, mapped_file__cmp))
		return file;
	free(file);
	return NULL;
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
	return maps__add(&process->maps, &map);
}

static int process__restart(struct process *process, const struct process *parent, u64 time)
{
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
	tdelete(process, &spaces->processes, process__cmp);
	process__delete(process);
}

static void spaces__forget_settled(struct spaces *spaces)
{
	u64 time = spaces->settled;
	size_t kept = 0;

	vec_for_each(entry, &spaces->unsettled) {
		struct process *process = *entry;

		spaces->nr_maps -= process__nr_maps(process);
		if (process__is_dead(process) && process->last_seen < time &&
		    vec__last(&spaces->unsettled) - entry >= NR_DEAD_KEPT) {
			spaces__remove(spaces, process);
			continue;
		}
		maps__prune(&process->maps, time);
		spaces->nr_maps += process__nr_maps(process);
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
	if (change->kind == SIDEBAND_KERNEL_MAP)
		return spaces__map_kernel(spaces, change);
	if (change->kind == SIDEBAND_RENAME)
		return 0;
	process = spaces__findnew(spaces, change->pid);
	if (!process)
		return -ENOMEM;
	process->last_seen = max(process->last_seen, change->time);
	process->layout = ++spaces->nr_layouts;
	process->layout_since = max(process->layout_since, change->time);
	spaces->nr_maps -= process__nr_maps(process);
	err = spaces__change(spaces, process, change);
	spaces->nr_maps += process__nr_maps(process);
	if (err)
		return err;
	if (spaces->nr_maps > MAX_MAPPINGS)
		return input__damaged(spaces->header->input, change->offset,
				      "more than %zu mappings exist at once", MAX_MAPPINGS);

	if (process->unsettled || !process__has_past(process))
		return 0;
	process->unsettled = true;
	return vec__push(&spaces->unsettled, process);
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
