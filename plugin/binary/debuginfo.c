// SPDX-License-Identifier: GPL-2.0-only
#include <dwarf.h>

#include "binary/debuginfo.h"

struct extent {
	u64 start, end;
	void *owner;
};

/* Disjoint extents in address order, once extent_map__settle() has run. */
typedef vec(struct extent) extent_map;

enum unit_state {
	UNIT_UNREAD,
	UNIT_SKIMMED, /* the functions in namespaces are known */
	UNIT_SEARCHED, /* and those inside classes and other functions */
	UNIT_BAD,
};

struct unit {
	Dwarf_Die die;
	enum unit_state state;
	bool asked;
	struct lines lines;
	vec(struct function *) functions;
	extent_map map;
};

struct debuginfo {
	const struct image *image;
	Dwarf *dwarf;
	struct cursor line_section;
	vec(struct unit *) units;
	extent_map map;
	struct origins origins;
	const char *damage; /* libdw's word on why not all units could be listed */
	size_t nr_bad_units;
	int error;
};

/* The linker leaves discarded code at address 0 or thereabouts. */
static int extent_map__add(extent_map *map, Dwarf_Die *die, void *owner, const struct image *image)
{
	Dwarf_Addr base, start, end;
	ptrdiff_t next = 0;

	while ((next = dwarf_ranges(die, next, &base, &start, &end)) > 0) {
		const struct section *section = image__section_at(image, start);

		if (section && section->is_code && start < end &&
		    vec__push(map, start, min(end, section->address + section->size), owner))
			return -ENOMEM;
	}
	return next < 0 ? -EBADMSG : 0;
}

/* Units and functions both begin with their entry. Of two that claim an address, the first wins. */
static int extent__cmp(const void *left, const void *right)
{
	const struct extent *a = left, *b = right;

	return cmp(a->start, b->start) ?: cmp(dwarf_dieoffset(a->owner), dwarf_dieoffset(b->owner));
}

static void extent_map__settle(extent_map *map)
{
	size_t kept = 0;
	u64 covered = 0;

	vec__sort(map, extent__cmp);
	vec_for_each(extent, map) {
		if (extent->end <= covered)
			continue;
		extent->start = max(extent->start, covered);
		covered = extent->end;
		map->at[kept++] = *extent;
	}
	map->nr = kept;
}

static void *extent_map__find(const extent_map *map, u64 address)
{
	const struct extent *extent = vec__floor(map, start, address);

	return extent && address < extent->end ? extent->owner : NULL;
}

static int unit__add_function(struct unit *unit, Dwarf_Die *die, const struct image *image)
{
	size_t first = unit->map.nr;
	struct function *function;
	int err;

	err = extent_map__add(&unit->map, die, NULL, image);
	if (err || first == unit->map.nr)
		return err;

	function = calloc(1, sizeof(*function));
	if (!function || vec__push(&unit->functions, function)) {
		free(function);
		return -ENOMEM;
	}
	function->die = *die;
	function->lines = &unit->lines;

	for (struct extent *extent = &unit->map.at[first]; extent <= vec__last(&unit->map);
	     extent++) {
		extent->owner = function;
		if (vec__push(&function->pieces, extent->start, extent->end))
			return -ENOMEM;
	}
	return 0;
}

/* Skimming adds the functions that lie in nothing but namespaces; searching adds the rest. */
static int unit__walk(struct unit *unit, const Dwarf_Die *root, const struct image *image)
{
	bool searching = unit->state == UNIT_SEARCHED, descend = true;
	struct die_walk walk = { *root };
	int skim_depth = 1, ret;

	while ((ret = die_walk__next(&walk, descend)) > 0) {
		int tag = dwarf_tag(&walk.die);
		bool is_namespace = tag == DW_TAG_namespace || tag == DW_TAG_module;
		bool skimmed = walk.depth <= skim_depth;

		if (skimmed)
			skim_depth = walk.depth + is_namespace;
		descend = is_namespace || searching;
		ret = tag == DW_TAG_subprogram && skimmed != searching ?
			unit__add_function(unit, &walk.die, image) :
			0;
		if (ret)
			break;
	}
	return ret;
}

static int unit__read_lines(struct unit *unit, const struct debuginfo *debuginfo)
{
	struct cursor table = debuginfo->line_section;
	Dwarf_Attribute attr;
	Dwarf_Word offset;

	if (dwarf_formudata(dwarf_attr(&unit->die, DW_AT_stmt_list, &attr), &offset))
		return -EBADMSG;
	cursor__take(&table, offset);
	return lines__load(&unit->lines, table, debuginfo->image);
}

static int unit__read_more(struct unit *unit, const struct debuginfo *debuginfo)
{
	Dwarf_Die root = unit->die, split;
	u8 type;
	int err;

	if (dwarf_cu_info(root.cu, NULL, &type, NULL, &split, NULL, NULL, NULL))
		return -EBADMSG;
	if (type == DW_UT_skeleton)
		root = split;
	if (!root.addr)
		return -EBADMSG;

	err = unit->state == UNIT_UNREAD ? unit__read_lines(unit, debuginfo) : 0;
	unit->state++;
	if (!err)
		err = unit__walk(unit, &root, debuginfo->image);
	if (!err)
		extent_map__settle(&unit->map);
	return err;
}

static void debuginfo__give_up(struct debuginfo *debuginfo, struct unit *unit, int err)
{
	if (err == -ENOMEM)
		debuginfo->error = err;
	debuginfo->nr_bad_units++;
	unit->state = UNIT_BAD;
	unit->map.nr = 0;
}

static struct function *debuginfo__find(struct debuginfo *debuginfo, struct unit *unit, u64 address)
{
	struct function *function = NULL;
	int err = 0;

	while (!err && !(function = extent_map__find(&unit->map, address)) &&
	       unit->state < UNIT_SEARCHED)
		err = unit__read_more(unit, debuginfo);

	if (function && !function->name)
		err = function__expand(function, &debuginfo->origins);
	if (err) {
		debuginfo__give_up(debuginfo, unit, err);
		return NULL;
	}
	return function && *function->name->str ? function : NULL;
}

struct function *debuginfo__function_at(struct debuginfo *debuginfo, u64 address)
{
	struct unit *unit = extent_map__find(&debuginfo->map, address);

	if (!unit)
		return NULL;
	unit->asked = true;
	return debuginfo__find(debuginfo, unit, address);
}

bool debuginfo__has_asked(const struct debuginfo *debuginfo, u64 address)
{
	const struct unit *unit = extent_map__find(&debuginfo->map, address);

	return unit && unit->asked;
}

bool debuginfo__prefetch(struct debuginfo *debuginfo, u64 address)
{
	struct unit *unit = extent_map__find(&debuginfo->map, address);

	if (unit)
		debuginfo__find(debuginfo, unit, address);
	return !debuginfo->nr_bad_units;
}

static int debuginfo__list_units(struct debuginfo *debuginfo)
{
	const struct image *image = debuginfo->image;
	Dwarf_CU *cu = NULL;
	Dwarf_Die die;
	u8 type;
	int ret;

	while (!(ret = dwarf_get_units(debuginfo->dwarf, cu, &cu, NULL, &type, &die, NULL))) {
		struct unit *unit;
		int err;

		if (type != DW_UT_compile && type != DW_UT_skeleton)
			continue;
		unit = calloc(1, sizeof(*unit));
		if (!unit || vec__push(&debuginfo->units, unit)) {
			free(unit);
			return -ENOMEM;
		}
		unit->die = die;
		err = extent_map__add(&debuginfo->map, &unit->die, unit, image);
		if (err)
			debuginfo__give_up(debuginfo, unit, err);
	}
	if (ret < 0)
		debuginfo->damage = dwarf_errmsg(-1);
	extent_map__settle(&debuginfo->map);
	return debuginfo->error;
}

static Elf_Scn *find_debug_section(const struct image *image, const char *name)
{
	char full[32];

	snprintf(full, sizeof(full), ".debug_%s", name);
	if (!image__find_section(image, full))
		snprintf(full, sizeof(full), ".zdebug_%s", name);
	return image__find_section(image, full);
}

int debuginfo__check(const struct image *image)
{
	Elf_Scn *info = find_debug_section(image, "info");
	GElf_Chdr chdr;

	if (!info || !find_debug_section(image, "line"))
		return diag__fail(image->diag, EUNUSABLE,
				  "%s has no debug information (.debug_info and .debug_line), "
				  "which LLVM profiles need; "
				  "build with -g and do not strip it",
				  image->path);
	if (gelf_getchdr(info, &chdr) && chdr.ch_type != ELFCOMPRESS_ZLIB &&
	    elf_compress(info, 0, 0) < 0)
		return diag__fail(image->diag, EUNUSABLE,
				  "this libelf cannot unpack the debug information of %s; "
				  "use llvm-objcopy --decompress-debug-sections",
				  image->path);
	return 0;
}

struct debuginfo *debuginfo__new(const struct image *image)
{
	struct debuginfo *debuginfo = calloc(1, sizeof(*debuginfo));

	if (!debuginfo)
		return NULL;
	debuginfo->image = image;
	debuginfo->dwarf = dwarf_begin_elf(image->elf, DWARF_C_READ, NULL);
	if (!debuginfo->dwarf) {
		debuginfo->damage = dwarf_errmsg(-1);
		return debuginfo;
	}

	/* libdw has decompressed the section by now. */
	debuginfo->line_section = elf_section_bytes(find_debug_section(image, "line"));
	if (!debuginfo__list_units(debuginfo))
		return debuginfo;
	debuginfo__delete(debuginfo);
	return NULL;
}

int debuginfo__report(const struct debuginfo *debuginfo)
{
	const struct image *image = debuginfo->image;

	if (debuginfo->error)
		return debuginfo->error;
	if (debuginfo->damage && !debuginfo->units.nr)
		return diag__fail(image->diag, EUNUSABLE,
				  "cannot read the debug information of %s: %s; rebuild it with -g",
				  image->path, debuginfo->damage);
	if (debuginfo->damage)
		diag__note_at(image->diag, FINDING_BAD_DWARF, "%s: %s", image->path,
			      debuginfo->damage);

	vec_for_each(unit, &debuginfo->units) {
		if ((*unit)->state == UNIT_BAD)
			diag__note_at(image->diag, FINDING_BAD_DWARF,
				      "%s at offset %#" PRIx64 " of .debug_info", image->path,
				      (u64)dwarf_dieoffset(&(*unit)->die));
	}
	return 0;
}

static void unit__delete(struct unit *unit)
{
	vec_for_each(function, &unit->functions)
		function__delete(*function);
	vec__free(&unit->functions);
	vec__free(&unit->map);
	lines__exit(&unit->lines);
	free(unit);
}

void debuginfo__delete(struct debuginfo *debuginfo)
{
	if (!debuginfo)
		return;
	vec_for_each(unit, &debuginfo->units)
		unit__delete(*unit);
	vec__free(&debuginfo->units);
	vec__free(&debuginfo->map);
	origins__exit(&debuginfo->origins);
	dwarf_end(debuginfo->dwarf);
	free(debuginfo);
}
