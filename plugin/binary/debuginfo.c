// SPDX-License-Identifier: GPL-2.0-only
#include <dwarf.h>

#include "binary/debuginfo.h"
#include "binary/split.h"

#define MAX_REASON 400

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
	bool is_skeleton;
	struct split_unit *split; /* of a skeleton that has been read */
	char *why_bad; /* may be NULL */
	struct lines lines;
	vec(struct function *) functions;
	extent_map map;
};

struct debuginfo {
	const struct image *image;
	struct dwarf_sections sections, alt_sections;
	Dwarf *dwarf, *alt;
	struct splits splits;
	vec(struct unit *) units;
	extent_map map;
	struct origins origins;

	const struct image *damaged_file; /* if nothing at all can be read */
	const char *damage;
	size_t nr_bad_units;
	bool has_unplaced_units; /* bad ones, whose addresses are unknown */
	u64 first_unplaced; /* its offset */
	extent_map with_lines; /* only if there are such units; its owner means nothing */

	bool found_any;
	u64 noted_until; /* misses below this address have been counted */
	bool has_reported;
	u64 nr_lost; /* executed instructions in bad units */
	char first_loss[MAX_REASON + 64];
	int error;
};

static const struct range_base *unit__range_base(const struct unit *unit)
{
	static const struct range_base none;

	return unit->split ? &unit->split->base : &none;
}

/* The linker leaves discarded code at address 0 or thereabouts. */
static int extent_map__add(extent_map *map, struct die_ranges ranges, void *owner,
			   const struct image *image)
{
	int ret;

	while ((ret = die_ranges__next(&ranges)) > 0) {
		const struct section *section = image__section_at(image, ranges.start);

		if (section && section->is_code && ranges.start < ranges.end &&
		    vec__push(map, ranges.start, min(ranges.end, section->address + section->size),
			      owner))
			return -ENOMEM;
	}
	return ret;
}

/* Units and functions both begin with their entry. Of two that claim an address, the first wins. */
static int extent__cmp(const void *left, const void *right)
{
	const struct extent *a = left, *b = right;

	if (a->start != b->start || a->owner == b->owner)
		return cmp(a->start, b->start);
	return cmp(dwarf_dieoffset(a->owner), dwarf_dieoffset(b->owner));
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

	err = extent_map__add(&unit->map, (struct die_ranges){ die, unit__range_base(unit) }, NULL,
			      image);
	if (err || first == unit->map.nr)
		return err;

	function = calloc(1, sizeof(*function));
	if (!function || vec__push(&unit->functions, function)) {
		free(function);
		return -ENOMEM;
	}
	function->die = *die;
	function->lines = &unit->lines;
	function->range_base = unit__range_base(unit);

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
	struct cursor table = debuginfo->sections.bytes[DWARF_LINE];
	Dwarf_Attribute attr;
	Dwarf_Word offset;

	if (dwarf_formudata(dwarf_attr(&unit->die, DW_AT_stmt_list, &attr), &offset))
		return -EBADMSG;
	cursor__take(&table, offset);
	return lines__load(&unit->lines, table, debuginfo->image);
}

static int unit__open_split(struct unit *unit, struct debuginfo *debuginfo)
{
	char why[MAX_REASON] = "";
	int err;

	unit->split = calloc(1, sizeof(*unit->split));
	if (!unit->split)
		return -ENOMEM;
	err = splits__open_unit(&debuginfo->splits, &unit->die, unit->split, why, sizeof(why));
	if (err)
		unit->why_bad = strdup(why);
	return err;
}

static int unit__read_more(struct unit *unit, struct debuginfo *debuginfo)
{
	int err = 0;

	if (unit->is_skeleton && !unit->split)
		err = unit__open_split(unit, debuginfo);
	if (unit->state == UNIT_UNREAD && !err)
		err = unit__read_lines(unit, debuginfo);
	unit->state++;
	if (!err)
		err = unit__walk(unit, unit->split ? &unit->split->root : &unit->die,
				 debuginfo->image);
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
	struct function *function;

	if (!unit)
		return NULL;
	unit->asked = true;
	function = debuginfo__find(debuginfo, unit, address);
	debuginfo->found_any |= !!function;
	return function;
}

struct function *debuginfo__peek(struct debuginfo *debuginfo, u64 address)
{
	struct unit *unit = extent_map__find(&debuginfo->map, address);

	return unit ? debuginfo__find(debuginfo, unit, address) : NULL;
}

void debuginfo__note_miss(struct debuginfo *debuginfo, u64 address, u64 nr_executed)
{
	struct unit *unit = extent_map__find(&debuginfo->map, address);

	if (address < debuginfo->noted_until)
		return;
	debuginfo->noted_until = address + 1;
	if (unit ? unit->state != UNIT_BAD : !extent_map__find(&debuginfo->with_lines, address)) {
		diag__note(debuginfo->image->diag, FINDING_NO_DWARF, nr_executed);
		return;
	}
	if (!debuginfo->nr_lost)
		append(debuginfo->first_loss, sizeof(debuginfo->first_loss),
		       "unit at offset %#" PRIx64 " of .debug_info: %s",
		       unit ? dwarf_dieoffset(&unit->die) - dwarf_cuoffset(&unit->die) :
			      debuginfo->first_unplaced,
		       unit && unit->why_bad ? unit->why_bad : "it is damaged");
	debuginfo->nr_lost += nr_executed;
}

const char *debuginfo__unit_name(struct debuginfo *debuginfo, u64 address)
{
	struct unit *unit = extent_map__find(&debuginfo->map, address);
	int err = unit && unit->is_skeleton && !unit->split ? unit__open_split(unit, debuginfo) : 0;

	if (err)
		debuginfo__give_up(debuginfo, unit, err);
	if (!unit || unit->state == UNIT_BAD)
		return NULL;
	return dwarf_diename(unit->split ? &unit->split->root : &unit->die);
}

bool debuginfo__has_asked(const struct debuginfo *debuginfo, u64 address)
{
	const struct unit *unit = extent_map__find(&debuginfo->map, address);

	return unit && unit->asked;
}

bool debuginfo__prefetch(struct debuginfo *debuginfo, u64 address)
{
	struct unit *unit = extent_map__find(&debuginfo->map, address);

	if (unit && !unit->is_skeleton)
		debuginfo__find(debuginfo, unit, address);
	return !debuginfo->nr_bad_units;
}

int debuginfo__visit_units(struct debuginfo *debuginfo, int (*visit)(void *ctx, Dwarf_Die *root),
			   void *ctx)
{
	int err = debuginfo->damaged_file || debuginfo->has_unplaced_units ? visit(ctx, NULL) : 0;

	for (size_t i = 0; !err && i < debuginfo->units.nr; i++) {
		struct unit *unit = debuginfo->units.at[i];
		int ret = unit->is_skeleton && !unit->split ? unit__open_split(unit, debuginfo) : 0;

		if (ret)
			debuginfo__give_up(debuginfo, unit, ret);
		if (unit->state == UNIT_BAD)
			err = debuginfo->error ?: visit(ctx, NULL);
		else
			err = visit(ctx, unit->split ? &unit->split->root : &unit->die);
	}
	return err;
}

/* Returns -EBADMSG unless it can tell which addresses the unit has, if any. */
static int debuginfo__add_unit(struct debuginfo *debuginfo, u64 die_offset)
{
	struct unit *unit;
	Dwarf_Die die;
	int tag;

	if (!dwarf_offdie(debuginfo->dwarf, die_offset, &die))
		return -EBADMSG;
	tag = dwarf_tag(&die);
	/* What dwz moves to partial units has no addresses, and is reached by reference. */
	if (tag == DW_TAG_partial_unit || tag == DW_TAG_type_unit)
		return 0;
	if (tag != DW_TAG_compile_unit && tag != DW_TAG_skeleton_unit)
		return -EBADMSG;

	unit = calloc(1, sizeof(*unit));
	if (!unit || vec__push(&debuginfo->units, unit)) {
		free(unit);
		return -ENOMEM;
	}
	unit->die = die;
	unit->is_skeleton = is_skeleton(&die);
	return extent_map__add(&debuginfo->map,
			       (struct die_ranges){ &unit->die, unit__range_base(unit) }, unit,
			       debuginfo->image);
}

/* Code that has lines but no unit must belong to one of those that could not be placed. */
static int debuginfo__map_lines(struct debuginfo *debuginfo)
{
	struct cursor section = debuginfo->sections.bytes[DWARF_LINE];
	int err = 0;

	for (; section.left && err != -ENOMEM; dwarf_take_unit(&section, NULL)) {
		struct lines lines = {};

		err = lines__load(&lines, section, debuginfo->image);
		vec_for_each(sequence, &lines.sequences) {
			if (vec__push(&debuginfo->with_lines, sequence->start, sequence->end,
				      debuginfo))
				err = -ENOMEM;
		}
		lines__exit(&lines);
	}
	extent_map__settle(&debuginfo->with_lines);
	return err == -ENOMEM ? err : 0;
}

/*
 * libdw gets to no unit behind one whose header it rejects, but it does step over one of an
 * unknown version. So those are given such a version, in a copy.
 */
static int debuginfo__mask_bad_headers(struct debuginfo *debuginfo)
{
	struct cursor whole = debuginfo->sections.bytes[DWARF_INFO], rest = whole;
	u8 *copy = NULL;

	while (rest.left) {
		Dwarf_Off offset = whole.left - rest.left, next;
		struct cursor unit = dwarf_take_unit(&rest, NULL);

		if (unit.left < sizeof(u16) ||
		    !dwarf_next_unit(debuginfo->dwarf, offset, &next, NULL, NULL, NULL, NULL, NULL,
				     NULL, NULL))
			continue;
		copy = dwarf_sections__writable(&debuginfo->sections, DWARF_INFO);
		if (!copy)
			return -ENOMEM;
		memset(copy + (unit.pos - whole.pos), 0xff, sizeof(u16));
	}
	if (!copy)
		return 0;
	dwarf_view__delete(debuginfo->dwarf);
	debuginfo->dwarf = dwarf_view__new(debuginfo->sections.bytes, debuginfo->image);
	return debuginfo->dwarf ? 0 : -ENOMEM;
}

static int debuginfo__list_units(struct debuginfo *debuginfo)
{
	u64 size = debuginfo->sections.bytes[DWARF_INFO].left;

	for (Dwarf_Off offset = 0, next; offset < size; offset = next) {
		size_t header_size = 0;
		int err = -EBADMSG;

		if (dwarf_next_unit(debuginfo->dwarf, offset, &next, &header_size, NULL, NULL, NULL,
				    NULL, NULL, NULL) ||
		    next <= offset)
			next = size;
		else
			err = debuginfo__add_unit(debuginfo, offset + header_size);
		if (err == -ENOMEM)
			return err;
		if ((err || next > size) && !debuginfo->has_unplaced_units) {
			debuginfo->has_unplaced_units = true;
			debuginfo->first_unplaced = offset;
		}
	}
	extent_map__settle(&debuginfo->map);
	return debuginfo->has_unplaced_units ? debuginfo__map_lines(debuginfo) : 0;
}

static int debuginfo__open_file(struct debuginfo *debuginfo, const struct image *file,
				struct dwarf_sections *sections, Dwarf **view)
{
	int err = dwarf_sections__load(sections, file, "", &debuginfo->damage);

	if (err) {
		debuginfo->damaged_file = file;
		return err;
	}
	*view = dwarf_view__new(sections->bytes, file);
	return *view ? 0 : -ENOMEM;
}

struct debuginfo *debuginfo__new(const struct image *image)
{
	struct debuginfo *debuginfo = calloc(1, sizeof(*debuginfo));
	int err;

	if (!debuginfo)
		return NULL;
	debuginfo->image = image;
	debuginfo->splits = (struct splits){ image, &debuginfo->sections };
	err = debuginfo__open_file(debuginfo, image__dwarf_source(image), &debuginfo->sections,
				   &debuginfo->dwarf);
	if (!err)
		err = debuginfo__mask_bad_headers(debuginfo);
	if (!err && image->alt_file)
		err = debuginfo__open_file(debuginfo, image->alt_file, &debuginfo->alt_sections,
					   &debuginfo->alt);
	if (!err) {
		dwarf_setalt(debuginfo->dwarf, debuginfo->alt);
		err = debuginfo__list_units(debuginfo);
	}
	if (err != -ENOMEM)
		return debuginfo;
	debuginfo__delete(debuginfo);
	return NULL;
}

static int fail_to_read(const struct image *file, const char *why, struct diag *diag)
{
	return diag__fail(diag, EUNUSABLE,
			  "cannot read the debug information of %s: %s; "
			  "build or install it again, with any .dwo or .dwp files",
			  file->path, why);
}

int debuginfo__report(struct debuginfo *debuginfo)
{
	const struct image *source = image__dwarf_source(debuginfo->image);
	struct diag *diag = debuginfo->image->diag;

	if (debuginfo->error)
		return debuginfo->error;
	if (debuginfo->damaged_file)
		return fail_to_read(debuginfo->damaged_file, debuginfo->damage, diag);
	if (!debuginfo->nr_lost)
		return 0;
	if (!debuginfo->found_any)
		return fail_to_read(source, debuginfo->first_loss, diag);
	if (debuginfo->has_reported)
		return 0;

	debuginfo->has_reported = true;
	/* This counts one of them. */
	diag__note_at(diag, FINDING_BAD_DWARF, "%s, %s", source->path, debuginfo->first_loss);
	diag__note(diag, FINDING_BAD_DWARF, debuginfo->nr_lost - 1);
	return 0;
}

static void unit__delete(struct unit *unit)
{
	vec_for_each(function, &unit->functions)
		function__delete(*function);
	vec__free(&unit->functions);
	vec__free(&unit->map);
	lines__exit(&unit->lines);
	if (unit->split)
		split_unit__exit(unit->split);
	free(unit->split);
	free(unit->why_bad);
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
	vec__free(&debuginfo->with_lines);
	splits__exit(&debuginfo->splits);
	dwarf_view__delete(debuginfo->dwarf);
	dwarf_view__delete(debuginfo->alt);
	dwarf_sections__exit(&debuginfo->sections);
	dwarf_sections__exit(&debuginfo->alt_sections);
	free(debuginfo);
}
