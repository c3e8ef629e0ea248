// SPDX-License-Identifier: GPL-2.0-only
#include <dwarf.h>

#include "base/sort.h"
#include "base/thread.h"
#include "binary/debuginfo.h"
#include "binary/split.h"

#define MAX_REASON 400

/* How much of the units may be read before their pages are let go. */
#define MAX_RESIDENT (16 * MiB)

/* Another thread's libdw has to list the units again; each takes as long as reading this much. */
#define LISTING_COST (4 * KiB)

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
	Dwarf_Die die; /* in the libdw of whoever read it last */
	u64 offset, size; /* from that entry to the unit's end */
	u64 resident_until; /* a value of ->nr_touched */
	enum unit_state state;
	bool asked;
	bool is_skeleton;
	struct split_unit *split; /* of a skeleton that has been read */
	char *why_bad; /* may be NULL */
	struct abbrevs abbrevs;
	struct lines lines;
	vec(struct function *) functions;
	extent_map maps[UNIT_SEARCHED]; /* what each step has found; the first has priority */
};

/* libdw is not for threads, so each has its own. */
struct reader {
	Dwarf *dwarf, *alt;
	struct origins origins;
	size_t nr_units_known;
};

struct debuginfo {
	const struct image *image;
	struct dwarf_sections sections, alt_sections;
	struct reader reader; /* the caller's */
	vec(struct reader *) helpers;
	_Atomic u64 nr_touched; /* bytes of units, roughly */
	struct splits splits;
	vec(struct unit *) units;
	extent_map map;

	const struct image *damaged_file; /* if nothing at all can be read */
	const char *damage;
	_Atomic size_t nr_bad_units;
	bool has_unplaced_units; /* bad ones, whose addresses are unknown */
	u64 first_unplaced; /* its offset */
	extent_map with_lines; /* only if there are such units; its owner means nothing */

	bool found_any;
	u64 noted_until; /* misses below this address have been counted */
	bool has_reported;
	u64 nr_lost; /* executed instructions in bad units */
	char first_loss[MAX_REASON + 64];
	_Atomic int error;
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

		if (map->nr * sizeof(*map->at) > expansion_limit(image__dwarf_source(image)->size))
			return -EBADMSG;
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
	extent_map *map = &unit->maps[unit->state - 1];
	size_t first = map->nr;
	struct function *function;
	int err;

	err = extent_map__add(map, (struct die_ranges){ die, unit__range_base(unit) }, NULL, image);
	if (err || first == map->nr)
		return err;

	function = calloc(1, sizeof(*function));
	if (!function || vec__push(&unit->functions, function)) {
		free(function);
		return -ENOMEM;
	}
	function->die = *die;
	function->abbrevs = &unit->abbrevs;
	function->lines = &unit->lines;
	function->range_base = unit__range_base(unit);

	for (struct extent *extent = &map->at[first]; extent <= vec__last(map); extent++) {
		extent->owner = function;
		if (vec__push(&function->pieces, extent->start, extent->end))
			return -ENOMEM;
	}
	return 0;
}

/* Skimming adds the functions that lie in nothing but namespaces; searching adds the rest. */
static int unit__walk(struct unit *unit, Dwarf_Die *root, const struct image *image)
{
	bool searching = unit->state == UNIT_SEARCHED, descend = true;
	int skim_depth = 1, ret;
	struct die_walk walk;

	if (!searching)
		abbrevs__init(&unit->abbrevs, root);
	ret = die_walk__begin(&walk, &unit->abbrevs, root);
	while (ret >= 0 && (ret = die_walk__next(&walk, descend)) > 0) {
		u32 tag = walk.entry.abbrev.tag;
		bool is_namespace = tag == DW_TAG_namespace || tag == DW_TAG_module;
		bool skimmed = walk.depth <= skim_depth;

		if (skimmed)
			skim_depth = walk.depth + is_namespace;
		descend = is_namespace || searching;
		if (tag == DW_TAG_subprogram && walk.entry.abbrev.has_code && skimmed != searching)
			ret = unit__add_function(unit, &walk.die, image);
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

/* A kernel has hundreds of megabytes of DWARF, and little of it is looked at twice. */
static void debuginfo__touch(struct debuginfo *debuginfo, u64 size)
{
	const struct image *image = debuginfo->image;

	if ((debuginfo->nr_touched += size) % MAX_RESIDENT >= size)
		return;
	dwarf_sections__drop_pages(&debuginfo->sections, image__dwarf_source(image));
	if (image->alt_file)
		dwarf_sections__drop_pages(&debuginfo->alt_sections, image->alt_file);
}

static void debuginfo__touch_unit(struct debuginfo *debuginfo, struct unit *unit)
{
	if (debuginfo->nr_touched < unit->resident_until)
		return;
	debuginfo__touch(debuginfo, unit->size);
	unit->resident_until = (debuginfo->nr_touched / MAX_RESIDENT + 1) * MAX_RESIDENT;
}

static int unit__read_more(struct unit *unit, struct debuginfo *debuginfo)
{
	int err = 0;

	debuginfo__touch_unit(debuginfo, unit);
	if (unit->is_skeleton && !unit->split)
		err = unit__open_split(unit, debuginfo);
	if (unit->state == UNIT_UNREAD && !err)
		err = unit__read_lines(unit, debuginfo);
	unit->state++;
	if (!err)
		err = unit__walk(unit, unit->split ? &unit->split->root : &unit->die,
				 debuginfo->image);
	if (!err)
		extent_map__settle(&unit->maps[unit->state - 1]);
	return err;
}

static void debuginfo__give_up(struct debuginfo *debuginfo, struct unit *unit, int err)
{
	if (err == -ENOMEM)
		debuginfo->error = err;
	debuginfo->nr_bad_units++;
	unit->state = UNIT_BAD;
}

static struct function *debuginfo__find(struct debuginfo *debuginfo, struct reader *reader,
					struct unit *unit, u64 address)
{
	struct function *function = NULL;
	int err = 0;

	if (unit->state == UNIT_BAD)
		return NULL;
	for (enum unit_state step = UNIT_UNREAD; step < UNIT_SEARCHED && !function && !err;
	     step++) {
		if (unit->state == step)
			err = unit__read_more(unit, debuginfo);
		function = err ? NULL : extent_map__find(&unit->maps[step], address);
	}

	if (function && !function->name) {
		debuginfo__touch_unit(debuginfo, unit);
		if (!unit->split)
			function->die =
				(Dwarf_Die){ .addr = function->die.addr, .cu = unit->die.cu };
		err = function__expand(function, &reader->origins);
	}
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
	function = debuginfo__find(debuginfo, &debuginfo->reader, unit, address);
	debuginfo->found_any |= !!function;
	return function;
}

struct function *debuginfo__peek(struct debuginfo *debuginfo, u64 address)
{
	struct unit *unit = extent_map__find(&debuginfo->map, address);

	return unit ? debuginfo__find(debuginfo, &debuginfo->reader, unit, address) : NULL;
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
		debuginfo__find(debuginfo, &debuginfo->reader, unit, address);
	return !debuginfo->nr_bad_units;
}

static void reader__exit(struct reader *reader)
{
	origins__exit(&reader->origins);
	dwarf_view__delete(reader->dwarf);
	dwarf_view__delete(reader->alt);
}

static int debuginfo__add_helper(struct debuginfo *debuginfo)
{
	const struct image *image = debuginfo->image;
	struct reader *reader = calloc(1, sizeof(*reader));

	if (!reader)
		return -ENOMEM;
	reader->origins.namer = &debuginfo->reader.origins;
	reader->dwarf = dwarf_view__new(debuginfo->sections.bytes, image__dwarf_source(image));
	if (image->alt_file)
		reader->alt = dwarf_view__new(debuginfo->alt_sections.bytes, image->alt_file);
	if (reader->dwarf && (reader->alt || !image->alt_file) &&
	    !vec__push(&debuginfo->helpers, reader)) {
		dwarf_setalt(reader->dwarf, reader->alt);
		return 0;
	}
	reader__exit(reader);
	free(reader);
	return -ENOMEM;
}

/* libdw would pass all earlier units by itself, but keep their pages. */
static bool reader__take_over(struct reader *reader, struct unit *unit, struct debuginfo *debuginfo)
{
	for (; reader->nr_units_known < debuginfo->units.nr; reader->nr_units_known++) {
		const struct unit *earlier = debuginfo->units.at[reader->nr_units_known];

		if (earlier->offset >= unit->offset)
			break;
		debuginfo__touch(debuginfo, earlier->size);
		dwarf_offdie(reader->dwarf, earlier->offset, &(Dwarf_Die){});
	}
	return dwarf_offdie(reader->dwarf, unit->offset, &unit->die);
}

struct request {
	u64 unit_offset, address;
	struct unit *unit;
};

struct batch {
	struct debuginfo *debuginfo;
	vec(struct request) requests; /* by unit */
};

static int request__cmp(const void *left, const void *right)
{
	const struct request *a = left, *b = right;

	return cmp(a->unit_offset, b->unit_offset) ?: cmp(a->address, b->address);
}

static bool batch__starts_unit(const struct batch *batch, const struct request *request)
{
	return request == batch->requests.at || request[-1].unit != request->unit;
}

/* Whoever gets the first request for a unit serves them all. */
static void batch__serve(void *ctx, size_t item, unsigned int thread)
{
	struct batch *batch = ctx;
	struct debuginfo *debuginfo = batch->debuginfo;
	struct reader *reader = thread ? debuginfo->helpers.at[thread - 1] : &debuginfo->reader;
	const struct request *request = &batch->requests.at[item];
	struct unit *unit = request->unit;

	if (!batch__starts_unit(batch, request) || debuginfo->nr_bad_units)
		return;
	if (!reader__take_over(reader, unit, debuginfo))
		debuginfo__give_up(debuginfo, unit, -EBADMSG);
	for (; request <= vec__last(&batch->requests) && request->unit == unit; request++)
		debuginfo__find(debuginfo, reader, unit, request->address);
}

static unsigned int batch__hire(struct batch *batch, unsigned int nr_threads)
{
	struct debuginfo *debuginfo = batch->debuginfo;
	u64 nr_units = 0, size = 0;

	vec_for_each(request, &batch->requests) {
		if (batch__starts_unit(batch, request) && request->unit->state == UNIT_UNREAD) {
			nr_units++;
			size += request->unit->size;
		}
	}
	nr_units = min(nr_units, size / LISTING_COST / (debuginfo->units.nr + 1));
	while (debuginfo->helpers.nr + 1 < min(nr_threads, nr_units)) {
		if (debuginfo__add_helper(debuginfo))
			break;
	}
	return min(nr_threads, debuginfo->helpers.nr + 1);
}

bool debuginfo__prefetch_all(struct debuginfo *debuginfo, const u64 *addresses, size_t nr,
			     unsigned int nr_threads)
{
	struct batch batch = { debuginfo };

	for (size_t i = 0; i < nr; i++) {
		struct unit *unit = extent_map__find(&debuginfo->map, addresses[i]);

		if (unit && !unit->is_skeleton &&
		    vec__push(&batch.requests, unit->offset, addresses[i], unit))
			break;
	}
	vec__sort_by(&batch.requests, unit_offset, request__cmp);
	run_in_parallel(batch__hire(&batch, nr_threads), batch.requests.nr, batch__serve, &batch);
	vec__free(&batch.requests);
	return !debuginfo->nr_bad_units;
}

int debuginfo__visit_units(struct debuginfo *debuginfo, int (*visit)(void *ctx, Dwarf_Die *root),
			   void *ctx)
{
	int err = debuginfo->damaged_file || debuginfo->has_unplaced_units ? visit(ctx, NULL) : 0;

	for (size_t i = 0; !err && i < debuginfo->units.nr; i++) {
		struct unit *unit = debuginfo->units.at[i];
		int ret = unit->is_skeleton && !unit->split ? unit__open_split(unit, debuginfo) : 0;

		debuginfo__touch_unit(debuginfo, unit);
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
static int debuginfo__add_unit(struct debuginfo *debuginfo, u64 die_offset, u64 end)
{
	struct unit *unit;
	Dwarf_Die die;
	int tag;

	if (!dwarf_offdie(debuginfo->reader.dwarf, die_offset, &die))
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
	unit->offset = die_offset;
	unit->size = end - min(end, die_offset);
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

		debuginfo__touch(debuginfo, unit.left);
		if (unit.left < sizeof(u16) ||
		    !dwarf_next_unit(debuginfo->reader.dwarf, offset, &next, NULL, NULL, NULL, NULL,
				     NULL, NULL, NULL))
			continue;
		copy = dwarf_sections__writable(&debuginfo->sections, DWARF_INFO);
		if (!copy)
			return -ENOMEM;
		memset(copy + (unit.pos - whole.pos), 0xff, sizeof(u16));
	}
	if (!copy)
		return 0;
	dwarf_view__delete(debuginfo->reader.dwarf);
	debuginfo->reader.dwarf = dwarf_view__new(debuginfo->sections.bytes, debuginfo->image);
	return debuginfo->reader.dwarf ? 0 : -ENOMEM;
}

static int debuginfo__list_units(struct debuginfo *debuginfo)
{
	u64 size = debuginfo->sections.bytes[DWARF_INFO].left;

	for (Dwarf_Off offset = 0, next; offset < size; offset = next) {
		size_t header_size = 0;
		int err = -EBADMSG;

		if (dwarf_next_unit(debuginfo->reader.dwarf, offset, &next, &header_size, NULL,
				    NULL, NULL, NULL, NULL, NULL) ||
		    next <= offset)
			next = size;
		else
			err = debuginfo__add_unit(debuginfo, offset + header_size, min(next, size));
		debuginfo__touch(debuginfo, min(next, size) - offset);
		if (err == -ENOMEM)
			return err;
		if ((err || next > size) && !debuginfo->has_unplaced_units) {
			debuginfo->has_unplaced_units = true;
			debuginfo->first_unplaced = offset;
		}
	}
	extent_map__settle(&debuginfo->map);
	debuginfo->reader.nr_units_known = debuginfo->units.nr;
	return debuginfo->has_unplaced_units ? debuginfo__map_lines(debuginfo) : 0;
}

static int debuginfo__open_file(struct debuginfo *debuginfo, const struct image *file,
				struct dwarf_sections *sections, Dwarf **view,
				unsigned int nr_threads)
{
	int err = dwarf_sections__load(sections, file, "", nr_threads, &debuginfo->damage);

	if (err) {
		debuginfo->damaged_file = file;
		return err;
	}
	*view = dwarf_view__new(sections->bytes, file);
	return *view ? 0 : -ENOMEM;
}

struct debuginfo *debuginfo__new(const struct image *image, unsigned int nr_threads)
{
	struct debuginfo *debuginfo = calloc(1, sizeof(*debuginfo));
	int err;

	if (!debuginfo)
		return NULL;
	debuginfo->image = image;
	debuginfo->splits = (struct splits){ image, &debuginfo->sections };
	err = debuginfo__open_file(debuginfo, image__dwarf_source(image), &debuginfo->sections,
				   &debuginfo->reader.dwarf, nr_threads);
	if (!err)
		err = debuginfo__mask_bad_headers(debuginfo);
	if (!err && image->alt_file)
		err = debuginfo__open_file(debuginfo, image->alt_file, &debuginfo->alt_sections,
					   &debuginfo->reader.alt, nr_threads);
	if (!err) {
		dwarf_setalt(debuginfo->reader.dwarf, debuginfo->reader.alt);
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
	for (size_t i = 0; i < ARRAY_SIZE(unit->maps); i++)
		vec__free(&unit->maps[i]);
	abbrevs__exit(&unit->abbrevs);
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
	vec__free(&debuginfo->with_lines);
	splits__exit(&debuginfo->splits);
	vec_for_each(helper, &debuginfo->helpers) {
		reader__exit(*helper);
		free(*helper);
	}
	vec__free(&debuginfo->helpers);
	reader__exit(&debuginfo->reader);
	dwarf_sections__exit(&debuginfo->sections);
	dwarf_sections__exit(&debuginfo->alt_sections);
	free(debuginfo);
}
