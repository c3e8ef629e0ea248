// SPDX-License-Identifier: GPL-2.0-only
/* LLVM's extensible binary sample profile: a table of sections, whose numbers are ULEB128. */
#include "profile/llvm.h"
#include "profile/llvm-extbinary.h"

#define CUTOFF_SCALE 1000000

struct function_offset {
	const struct llvm_item *function;
	u64 offset; /* in the section of profiles */
};

struct encoder {
	const struct llvm_profile *profile;
	vec(u64) counts; /* of the lines that ran, largest first */
	u64 nr_lines;
	vec(struct function_offset) offsets;
	vec(u8) bytes;
	int error;
};

static void put_bytes(struct encoder *e, const void *bytes, size_t size)
{
	if (vec__reserve(&e->bytes, size)) {
		e->error = -ENOMEM;
		return;
	}
	memcpy(e->bytes.at + e->bytes.nr, bytes, size);
	e->bytes.nr += size;
}

static void put(struct encoder *e, u64 value)
{
	do {
		if (vec__push(&e->bytes, (value & 0x7f) | (value > 0x7f) << 7))
			e->error = -ENOMEM;
		value >>= 7;
	} while (value);
}

static int cmp_descending(const void *a, const void *b)
{
	return cmp(*(const u64 *)b, *(const u64 *)a);
}

static void put_name(struct encoder *e, const struct llvm_item *item)
{
	put(e, item->name->rank - 1);
}

static void put_site(struct encoder *e, const struct llvm_item *item)
{
	put(e, item->site.offset);
	put(e, item->site.discriminator);
}

static int gather_counts(struct encoder *e, const struct llvm_function *function)
{
	llvm_for_each(struct llvm_item, line, function->lines) {
		e->nr_lines++;
		if (line->count && vec__push(&e->counts, line->count))
			return -ENOMEM;
	}
	llvm_for_each(struct llvm_function, inlined, function->inlined) {
		if (gather_counts(e, inlined))
			return -ENOMEM;
	}
	return 0;
}

/* For each cutoff: the smallest count, and how many counts, it takes to reach that share. */
static void put_cutoffs(struct encoder *e, u64 total)
{
	static const u32 cutoffs[] = {
		10000,	100000, 200000, 300000, 400000, 500000, 600000, 700000,
		800000, 900000, 950000, 990000, 999000, 999900, 999990, 999999,
	};
	u64 sum = 0, count = 0;
	size_t seen = 0;

	put(e, ARRAY_SIZE(cutoffs));
	for (size_t i = 0; i < ARRAY_SIZE(cutoffs); i++) {
		u64 goal = total / CUTOFF_SCALE * cutoffs[i] +
			total % CUTOFF_SCALE * cutoffs[i] / CUTOFF_SCALE;

		while (seen < e->counts.nr && (sum < goal || e->counts.at[seen] == count)) {
			count = e->counts.at[seen++];
			sum += count;
		}
		put(e, cutoffs[i]);
		put(e, count);
		put(e, seen);
	}
}

static u64 put_summary(struct encoder *e)
{
	const struct llvm_item *functions = e->profile->tree.root.inlined;
	u64 total = 0, max_head = 0;

	vec_for_each(count, &e->counts)
		total += *count;
	llvm_for_each(const struct llvm_function, function, functions)
		max_head = max(max_head, function->head);

	put(e, total);
	put(e, e->counts.nr ? e->counts.at[0] : 0);
	put(e, max_head);
	put(e, e->nr_lines);
	put(e, llvm_list_length(functions));
	put_cutoffs(e, total);
	return e->profile->flow_sensitive ? SUMMARY_FLOW_SENSITIVE : 0;
}

static u64 put_names(struct encoder *e)
{
	u64 flags = 0;

	put(e, e->profile->tree.names.nr);
	vec_for_each(name, &e->profile->tree.names) {
		put_bytes(e, (*name)->str, strlen((*name)->str) + 1);
		if (strstr((*name)->str, UNIQUE_SUFFIX))
			flags = NAMES_UNIQUE_SUFFIX;
	}
	return flags;
}

static u64 put_contexts(struct encoder *e)
{
	put(e, 0);
	return 0;
}

static void put_body(struct encoder *e, const struct llvm_function *function)
{
	put_name(e, &function->item);
	put(e, function->item.count);

	put(e, llvm_list_length(function->lines));
	llvm_for_each(struct llvm_line, line, function->lines) {
		put_site(e, &line->item);
		put(e, line->item.count);
		put(e, llvm_list_length(line->calls));
		llvm_for_each(struct llvm_item, call, line->calls) {
			put_name(e, call);
			put(e, call->count);
		}
	}

	put(e, llvm_list_length(function->inlined));
	llvm_for_each(struct llvm_function, inlined, function->inlined) {
		put_site(e, &inlined->item);
		put_body(e, inlined);
	}
}

static u64 put_profiles(struct encoder *e)
{
	size_t start = e->bytes.nr;

	llvm_for_each(struct llvm_function, function, e->profile->tree.root.inlined) {
		if (vec__push(&e->offsets, &function->item, e->bytes.nr - start))
			e->error = -ENOMEM;
		put(e, function->head);
		put_body(e, function);
	}
	return 0;
}

static u64 put_offsets(struct encoder *e)
{
	put(e, e->offsets.nr);
	vec_for_each(entry, &e->offsets) {
		put_name(e, entry->function);
		put(e, entry->offset);
	}
	return 0;
}

/* In the order of their contents. Readers need the offsets first, so the table has another. */
static const struct {
	enum section_type type;
	int row;
	u64 (*put)(struct encoder *e); /* returns the flags */
} sections[] = {
	{ SECTION_SUMMARY, 0, put_summary },   { SECTION_NAMES, 1, put_names },
	{ SECTION_CONTEXTS, 2, put_contexts }, { SECTION_PROFILES, 4, put_profiles },
	{ SECTION_SYMBOL_LIST, 5, NULL },      { SECTION_OFFSETS, 3, put_offsets },
	{ SECTION_METADATA, 6, NULL },
};

static int encode(struct encoder *e)
{
	struct section_row table[ARRAY_SIZE(sections)] = {};
	u64 nr_sections = ARRAY_SIZE(sections);
	size_t table_offset;

	if (gather_counts(e, &e->profile->tree.root))
		return -ENOMEM;
	vec__sort(&e->counts, cmp_descending);

	put(e, LLVM_EXTBINARY_MAGIC);
	put(e, LLVM_VERSION);
	put_bytes(e, &nr_sections, sizeof(nr_sections));
	table_offset = e->bytes.nr;
	put_bytes(e, table, sizeof(table));

	for (size_t i = 0; i < nr_sections; i++) {
		struct section_row *row = &table[sections[i].row];

		row->type = sections[i].type;
		row->offset = e->bytes.nr;
		row->flags = sections[i].put ? sections[i].put(e) : 0;
		row->size = e->bytes.nr - row->offset;
	}
	if (!e->error)
		memcpy(e->bytes.at + table_offset, table, sizeof(table));
	return e->error;
}

static long llvm_write(struct profile_source *source, FILE *out)
{
	int err = llvm_profile__build(source);
	struct encoder e = { .profile = source->llvm };

	if (err)
		return err;
	err = encode(&e);
	if (!err)
		fwrite(e.bytes.at, 1, e.bytes.nr, out);
	vec__free(&e.counts);
	vec__free(&e.offsets);
	vec__free(&e.bytes);
	return err ?: (long)llvm_list_length(source->llvm->tree.root.inlined);
}

const struct profile_format llvm_format = {
	.name = "llvm",
	.suffix = ".afdo",
	.needs_debuginfo = true,
	.check = llvm_profile__check,
	.write = llvm_write,
};
