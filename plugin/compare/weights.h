/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A profile of any format, reduced to what can be compared: functions, and sites with weights.
 *
 * A function is known by the first half of its name's MD5 sum, as in LLVM, so a profile that kept
 * only those sums matches one with names. A site is known by a hash of all that leads to it.
 * A zeroed struct weights is empty.
 */
#ifndef PERF_FDO_COMPARE_WEIGHTS_H
#define PERF_FDO_COMPARE_WEIGHTS_H

#include "base/arena.h"
#include "base/table.h"
#include "base/vec.h"

/* Of each: functions, instances, sites and transfers. More fail with -E2BIG. */
#define MAX_PROFILE_ENTRIES (1U << 25)

/* Profiles can be compared only if their sites are of one kind. */
enum site_kind {
	SITES_LLVM, /* lines or probes, below inlined calls */
	SITES_GCC, /* lines too, but with other names and discriminators */
	SITES_BOLT_BRANCHES,
	SITES_BOLT_SAMPLES,
	SITES_ADDRESSES, /* there are no names, and each address stands in for a function */
	SITES_COUNTED_BRANCHES, /* in both of these, each binary does */
	SITES_COUNTED_SAMPLES,
};

/* A function that the profile mentions, if only as the target of a call. */
struct profiled {
	u64 id;
	const char *name; /* NULL if only its hash is known */
	u64 weight; /* with what was inlined into it */
	u32 index; /* in the finished list */
};

/* A function's own record, or that of an inlined copy. */
struct instance {
	struct profiled *function;
	const struct instance *caller; /* NULL unless it is inlined */
	struct profiled *host; /* the function whose code holds it */
	u64 key;
	u32 index; /* in the list, where callers come first */
};

struct site {
	u64 key, weight;
	const struct instance *instance;
};

enum transfer_kind {
	TRANSFER_CALL, /* from a line; it may be inlined */
	TRANSFER_BRANCH, /* between offsets; it may fall through */
	TRANSFER_RANGE, /* straight through, or a sample if both ends are one */
};

/* How control got from one place to another. NULL is a place outside the binary. */
struct transfer {
	enum transfer_kind kind;
	const struct instance *from, *to;
	u64 from_offset, to_offset;
	u64 weight; /* what it adds to the total */
};

struct weights {
	const char *path; /* for messages; not owned */
	const char *format;
	enum site_kind kind;
	int gcov_version;
	bool has_hashes, has_contexts, has_probes;
	bool is_translated; /* by BOLT, from its output back to its input */
	bool ignores_unique; /* clang will drop unique suffixes before it looks names up */

	u64 total;
	vec(struct profiled *) functions; /* once finished, by id */
	vec(struct instance *) instances;
	vec(struct site) sites; /* once finished, by key; none weighs 0 */
	vec(struct transfer) transfers;

	struct table function_index, instance_index;
	struct arena arena;
};

u64 function_id(const char *name, size_t len);

/* Each finds or adds what it returns in its last argument. @name may be NULL. */
int weights__function(struct weights *weights, u64 id, const char *name, size_t len,
		      struct profiled **function);
int weights__instance(struct weights *weights, struct profiled *function,
		      const struct instance *caller, u64 key, const struct instance **instance);

/* The record of the function called @name, where nothing is ever inlined. */
int weights__plain_instance(struct weights *weights, const char *name, size_t len,
			    const struct instance **instance);

/* Both fail with -EOVERFLOW if the total does. A transfer with a weight is a site too. */
int weights__add_site(struct weights *weights, const struct instance *instance, u64 key,
		      u64 weight);
int weights__add_transfer(struct weights *weights, const struct transfer *transfer);

void weights__finish(struct weights *weights);
void weights__exit(struct weights *weights);

/* Whether a finished profile mentions the function. */
bool weights__mentions(const struct weights *weights, u64 id);

static inline bool weights__has_lines(const struct weights *weights)
{
	return weights->kind == SITES_LLVM || weights->kind == SITES_GCC;
}

static inline bool weights__are_counts(const struct weights *weights)
{
	return weights->kind == SITES_COUNTED_BRANCHES || weights->kind == SITES_COUNTED_SAMPLES;
}

/* The record to which a transfer's weight belongs: its source, unless that is outside. */
static inline const struct instance *transfer__owner(const struct transfer *transfer)
{
	return transfer->from ?: transfer->to;
}

#endif
