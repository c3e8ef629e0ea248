// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <string.h>

#include "dlfilter/mapper.h"

#define PAGE_BYTES 4096
#define NR_SLOTS (1 << PAGE_SLOT_BITS)
#define KERNEL_NAME "[kernel.kallsyms]"

/*
 * Newer perfs allocate for each answer, to be freed with al_cleanup(), if there is room for a
 * pointer after ->comm. Without that room all versions work alike.
 */
static struct perf_dlfilter_al mapper__ask(const struct mapper *mapper, uint64_t address)
{
	struct perf_dlfilter_al al = {
		.size = offsetof(struct perf_dlfilter_al, comm) + sizeof(al.comm),
	};

	if (perf_dlfilter_fns.resolve_address(mapper->perf, address, &al))
		al.dso = NULL;
	return al;
}

/* perf names anonymous code after the file that a JIT would write for it. */
static bool is_file(const char *dso)
{
	const char *suffix = dso ? strrchr(dso, '.') : NULL;

	if (!dso || !strncmp(dso, "[JIT]", strlen("[JIT]")))
		return false;
	return strncmp(dso, "/tmp/perf-", strlen("/tmp/perf-")) || !suffix ||
		strcmp(suffix, ".map");
}

bool mapper__is_code(const struct mapper *mapper, uint64_t address)
{
	return mapper__ask(mapper, address).dso;
}

static uint64_t hash_more(uint64_t hash, const void *data, size_t size)
{
	for (const uint8_t *byte = data; size; size--)
		hash = (hash ^ *byte++) * 0x100000001b3;
	return hash;
}

static uint64_t file_hash(const struct perf_dlfilter_al *al)
{
	return hash_more(hash_more(1, al->dso, strlen(al->dso)), al->buildid, al->buildid_size) | 1;
}

/* Without @al, takes the mapping away. */
static int mapper__feed(struct mapper *mapper, uint32_t pid, uint64_t start, uint64_t size,
			const struct perf_dlfilter_al *al)
{
	struct perf_fdo_map map = { .sz = sizeof(map), .pid = pid, .start = start, .size = size };

	if (al) {
		map.offset = al->addr;
		map.path = al->dso;
		map.build_id = al->buildid;
		map.build_id_size = al->buildid_size;
	}
	return perf_fdo__feed_map(mapper->fdo, &map);
}

/* No exit is ever seen, so the session would else keep the pages of all processes for good. */
static int mapper__forget_pages(struct mapper *mapper)
{
	int status = 0;

	for (struct known_page *page = mapper->pages; page < mapper->pages + NR_SLOTS; page++) {
		if (page->file && !status)
			status = mapper__feed(mapper, page->pid, page->start - 1, PAGE_BYTES, NULL);
		*page = (struct known_page){};
	}
	mapper->nr_pages = 0;
	return status;
}

int mapper__focus(struct mapper *mapper, void *perf, uint32_t pid)
{
	mapper->perf = perf;
	mapper->pid = pid;
	mapper->nr_samples++;
	/* One sample has at most 8,192 addresses, which the other half has room for. */
	return mapper->nr_pages > NR_SLOTS / 2 ? mapper__forget_pages(mapper) : 0;
}

static struct known_page *mapper__findnew_page(struct mapper *mapper, uint64_t start)
{
	size_t slot = (start + mapper->pid) * 0x9e3779b97f4a7c15 >> (64 - PAGE_SLOT_BITS);

	for (;; slot = (slot + 1) % NR_SLOTS) {
		struct known_page *page = &mapper->pages[slot];

		if (!page->start) {
			*page = (struct known_page){ .start = start + 1, .pid = mapper->pid };
			mapper->nr_pages++;
		}
		if (page->start == start + 1 && page->pid == mapper->pid)
			return page;
	}
}

static int mapper__map_user(struct mapper *mapper, uint64_t address)
{
	uint64_t start = address - address % PAGE_BYTES, file;
	struct known_page *page = mapper__findnew_page(mapper, start);
	struct perf_dlfilter_al al;

	if (page->checked_for == mapper->nr_samples)
		return 0;
	page->checked_for = mapper->nr_samples;

	al = mapper__ask(mapper, address);
	al.addr -= address - start;
	file = is_file(al.dso) ? file_hash(&al) : 0;
	if (file == page->file && (!file || al.addr == page->offset))
		return 0;
	page->file = file;
	page->offset = al.addr;
	return mapper__feed(mapper, mapper->pid, start, PAGE_BYTES, file ? &al : NULL);
}

static bool mapper__is_same_map(const struct mapper *mapper, const struct perf_dlfilter_al *known,
				uint64_t address, uint64_t distance)
{
	struct perf_dlfilter_al al = mapper__ask(mapper, address + distance);

	return al.dso == known->dso && al.addr == known->addr + distance;
}

/* How far the mapping of @address reaches in @direction, which is 1 or -1. */
static uint64_t mapper__reach(const struct mapper *mapper, const struct perf_dlfilter_al *al,
			      uint64_t address, uint64_t direction)
{
	uint64_t reach = 0;

	for (uint64_t step = 1ULL << 30; step; step /= 2) {
		if (mapper__is_same_map(mapper, al, address, (reach + step) * direction))
			reach += step;
	}
	return reach;
}

int refuse_kernel(void)
{
	fputs("perf-fdo: error: perf has not loaded the kernel's file, so it cannot place KASLR "
	      "addresses; give perf script -k VMLINUX, which must be the recorded build\n",
	      stderr);
	return PERF_FDO_UNUSABLE;
}

/* With --show-kernel-path, perf gives files in the place of names in brackets. */
static bool is_vmlinux(const char *dso)
{
	return *dso == '[' ? !strcmp(dso, KERNEL_NAME) : !strstr(basename(dso), ".ko");
}

/* The session wants the whole of a kernel or module, from the start of its text. */
static int mapper__map_kernel(struct mapper *mapper, uint64_t address)
{
	struct perf_dlfilter_al al;
	uint64_t start, size;

	for (size_t i = 0; i < mapper->nr_kernel_maps; i++) {
		if (address - mapper->kernel_maps[i].start < mapper->kernel_maps[i].size)
			return 0;
	}
	al = mapper__ask(mapper, address);
	if (!al.dso || mapper->nr_kernel_maps == MAX_KERNEL_MAPS)
		return 0;

	start = address - mapper__reach(mapper, &al, address, -1);
	size = address + mapper__reach(mapper, &al, address, 1) + 1 - start;
	mapper->kernel_maps[mapper->nr_kernel_maps].start = start;
	mapper->kernel_maps[mapper->nr_kernel_maps++].size = size;

	if (is_vmlinux(al.dso)) {
		/* Only from a vmlinux does perf give an offset in the file. */
		if (is_in_kernel(al.addr))
			return refuse_kernel();
		al.dso = KERNEL_NAME "_text";
		al.addr = start;
	} else if (al.buildid_size && !strncmp(al.dso, "[kernel", strlen("[kernel"))) {
		return 0; /* another section of the kernel, such as .init.text */
	} else {
		al.addr = 0;
	}
	return mapper__feed(mapper, PERF_FDO_KERNEL_PID, start, size, &al);
}

int mapper__map(struct mapper *mapper, uint64_t address)
{
	if (!is_in_kernel(address))
		return address ? mapper__map_user(mapper, address) : 0;
	mapper->has_met_kernel = true;
	return mapper->maps_kernel ? mapper__map_kernel(mapper, address) : 0;
}
