// SPDX-License-Identifier: GPL-2.0-only
#include <byteswap.h>
#include <search.h>

#include "libperf-glue/header.h"

struct listed_build_id {
	const char *path;
	struct build_id id;
	char path_copy[];
};

static int listed_build_id__cmp(const void *a, const void *b)
{
	return strcmp(((const struct listed_build_id *)a)->path,
		      ((const struct listed_build_id *)b)->path);
}

struct build_id header__build_id(const struct header *header, const char *path)
{
	struct listed_build_id key = { .path = path }, **found;

	found = tfind(&key, &header->build_ids, listed_build_id__cmp);
	return found ? (*found)->id : key.id;
}

static int header__add_build_id(struct header *header, const struct record *record)
{
	struct perf_record_header_build_id entry;
	struct listed_build_id *listed, **slot;
	struct cursor c = record__bytes(record);
	const char *path;
	size_t size;

	cursor__copy(&c, &entry, sizeof(entry));
	path = cursor__string(&c);
	if (c.overrun) {
		input__note(header->input, FINDING_BAD_FEATURE, record->offset);
		return 0;
	}

	size = strlen(path) + 1;
	listed = malloc(sizeof(*listed) + size);
	if (!listed)
		return -ENOMEM;
	listed->path = memcpy(listed->path_copy, path, size);

	slot = tsearch(listed, &header->build_ids, listed_build_id__cmp);
	if (!slot || *slot != listed)
		free(listed);
	if (!slot)
		return -ENOMEM;
	size = record->misc & PERF_RECORD_MISC_BUILD_ID_SIZE ? entry.size : BUILD_ID_SIZE;
	(*slot)->id = build_id__from(entry.data, size);
	return 0;
}

/* Splits an attr off @c by the size that it declares. */
static struct cursor take_attr(struct cursor *c)
{
	struct cursor peek = *c;
	u32 size;

	cursor__take(&peek, offsetof(struct perf_event_attr, size));
	size = cursor__u32(&peek) ?: PERF_ATTR_SIZE_VER0;
	if (size < PERF_ATTR_SIZE_VER0 || size > MAX_ATTR_SIZE)
		cursor__fail(c);
	return cursor__slice(c, size);
}

static int header__add_event(struct header *header, struct cursor attr, struct cursor ids,
			     u64 offset)
{
	int err;

	if (attr.overrun)
		return input__damaged(header->input, offset, "an event has an impossible size");
	err = events__add(&header->events, attr, ids);
	if (err == -E2BIG)
		return input__damaged(header->input, offset, "more than %d events or %zu event IDs",
				      MAX_EVENTS, MAX_EVENT_IDS);
	return err;
}

int header__absorb(struct header *header, const struct record *record)
{
	struct cursor body = record__body(record), attr;

	if (record->type == PERF_RECORD_HEADER_BUILD_ID)
		return header__add_build_id(header, record);
	if (record->type != PERF_RECORD_HEADER_ATTR)
		return 0;

	attr = take_attr(&body);
	return header__add_event(header, attr, body, record->offset);
}

static bool header__holds(const struct header *header, struct file_section section)
{
	u64 size = header->input->size;

	return section.offset <= size && section.size <= size - section.offset;
}

static int header__read_event(struct header *header, u64 offset, size_t size)
{
	u8 entry[MAX_ATTR_SIZE + sizeof(struct file_section)], *ids;
	struct cursor c = cursor__over(entry, size), attr;
	struct file_section id_list;
	int err;

	err = input__read_exact(header->input, entry, size, offset);
	if (err)
		return err;
	attr = cursor__slice(&c, size - sizeof(id_list));
	cursor__copy(&c, &id_list, sizeof(id_list));
	if (!header__holds(header, id_list) || id_list.size > MAX_EVENT_IDS * sizeof(u64))
		return input__damaged(header->input, offset + attr.left,
				      "an event's IDs lie outside the file");

	ids = malloc(id_list.size + 1);
	if (!ids)
		return -ENOMEM;
	err = input__read_exact(header->input, ids, id_list.size, id_list.offset);
	if (!err)
		err = header__add_event(header, take_attr(&attr), cursor__over(ids, id_list.size),
					offset);
	free(ids);
	return err;
}

static int header__read_events(struct header *header, const struct file_header *file)
{
	const size_t ids_size = sizeof(struct file_section);
	int err = 0;

	if (file->attr_size < PERF_ATTR_SIZE_VER0 + ids_size ||
	    file->attr_size > MAX_ATTR_SIZE + ids_size)
		return input__damaged(header->input, offsetof(struct file_header, attr_size),
				      "events cannot have %" PRIu64 " bytes", file->attr_size);
	if (!header__holds(header, file->attrs))
		return input__damaged(header->input, offsetof(struct file_header, attrs),
				      "the events lie outside the file");

	for (u64 i = 0; i < file->attrs.size / file->attr_size && !err; i++)
		err = header__read_event(header, file->attrs.offset + i * file->attr_size,
					 file->attr_size);
	return err;
}

/* Makes room for @size more bytes in a section. */
static int features__extend(struct features *features, u64 feature, u64 size, u8 **room)
{
	struct feature_section *section;

	if (feature >= NR_FEATURES || size > MAX_FEATURE_BYTES - features->total_size)
		return -E2BIG;
	section = &features->section[feature];
	if (vec__reserve(&section->bytes, size + 1))
		return -ENOMEM;

	*room = section->bytes.at + section->bytes.nr;
	section->bytes.nr += size;
	section->present = true;
	features->total_size += size;
	return 0;
}

int features__append(struct features *features, u64 feature, struct cursor bytes)
{
	u8 *room;
	int err = features__extend(features, feature, bytes.left, &room);

	if (!err)
		cursor__copy(&bytes, room, bytes.left);
	return err;
}

void features__exit(struct features *features)
{
	for (int i = 0; i < NR_FEATURES; i++)
		vec__free(&features->section[i].bytes);
}

static int header__list_build_ids(struct header *header, u64 offset)
{
	struct cursor table = features__bytes(&header->features, FEATURE_BUILD_ID);
	struct stream_pos pos = { .offset = offset };
	struct record entry;

	while (record__next(&entry, &table, &pos) > 0) {
		int err = header__add_build_id(header, &entry);

		if (err)
			return err;
	}
	if (table.left) {
		input__note(header->input, FINDING_BAD_FEATURE, pos.offset);
		header->features.section[FEATURE_BUILD_ID].bytes.nr -= table.left;
	}
	return 0;
}

/* Samples are worth more than features, so a bad one is skipped. @entry locates its section. */
static int header__read_feature(struct header *header, enum feature feature, u64 entry)
{
	struct file_section section = { entry, sizeof(section) };
	int err = 0;
	u8 *room;

	if (header__holds(header, section))
		err = input__read_exact(header->input, &section, sizeof(section), entry);
	if (err)
		return err;

	err = header__holds(header, section) ?
		features__extend(&header->features, feature, section.size, &room) :
		-E2BIG;
	if (err == -E2BIG) {
		input__note(header->input, FINDING_BAD_FEATURE, entry);
		return 0;
	}
	if (!err)
		err = input__read_exact(header->input, room, section.size, section.offset);
	if (!err && feature == FEATURE_BUILD_ID)
		err = header__list_build_ids(header, section.offset);
	return err;
}

static int header__read_features(struct header *header, const struct file_header *file)
{
	u64 entry = header->data_end;
	int err = 0;

	for (int feature = 0; feature < NR_FEATURES && !err; feature++) {
		if (!(file->features[feature / 64] & BIT(feature % 64)))
			continue;
		err = header__read_feature(header, feature, entry);
		entry += sizeof(struct file_section);
	}
	return err;
}

static int header__read_file(struct header *header, u64 size)
{
	struct input *input = header->input;
	struct file_header file = {};
	int err;

	if (size < offsetof(struct file_header, features))
		return input__damaged(input, offsetof(struct file_header, size),
				      "a header cannot have %" PRIu64 " bytes", size);
	if (!input->seekable)
		return diag__fail(input->diag, ESPIPE,
				  "%s: a perf.data file cannot be read through a pipe; "
				  "name it with -i, or record with -o -",
				  input->name);
	if (size > input->size)
		return input__damaged(input, input->size, "the file ends inside its header");

	err = input__read_exact(input, &file, min(size, sizeof(file)), 0) ?:
		header__read_events(header, &file);
	if (err)
		return err;
	if (file.data.offset < size || file.data.offset > input->size)
		return input__damaged(input, offsetof(struct file_header, data),
				      "the records lie outside the file");

	header->data_start = file.data.offset;
	header->unfinished = !file.data.size || !header__holds(header, file.data);
	if (header->unfinished)
		return 0;
	header->data_end = file.data.offset + file.data.size;
	return header__read_features(header, &file);
}

static int refuse_magic(struct input *input, u64 magic, size_t size)
{
	const char *why = "is not a perf recording (no PERFILE2 at offset 0); "
			  "make one with perf record -b";

	if (!size)
		why = "is empty (it ends at offset 0); "
		      "see whether perf record printed an error";
	else if (magic == PERF_MAGIC)
		return input__damaged(input, size, "it ends inside its header");
	else if (magic == bswap_64(PERF_MAGIC))
		why = "comes from a big-endian machine (see offset 0), "
		      "which is not supported";
	else if (!memcmp(&magic, "\177ELF", 4))
		why = "is not a perf recording but a binary (ELF at offset 0); "
		      "name binaries with -x";
	return diag__fail(input->diag, EBADMSG, "%s %s", input->name, why);
}

int header__read(struct header *header, struct input *input)
{
	struct pipe_header start = {};
	ssize_t got;

	*header = (struct header){ .input = input, .data_end = UINT64_MAX };
	got = input__read(input, &start, sizeof(start), 0);
	if (got < 0)
		return (int)got;
	if (start.magic != PERF_MAGIC || got != sizeof(start))
		return refuse_magic(input, start.magic, got);

	header->piped = start.size == sizeof(start);
	header->data_start = sizeof(start);
	return header->piped ? 0 : header__read_file(header, start.size);
}

void header__exit(struct header *header)
{
	events__exit(&header->events);
	features__exit(&header->features);
	tdestroy(header->build_ids, free);
}
