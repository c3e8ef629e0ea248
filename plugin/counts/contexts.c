// SPDX-License-Identifier: GPL-2.0-only
#include "counts/contexts.h"

static bool context__equals(const void *left, const void *right)
{
	const struct context *a = left, *b = right;

	return a->caller == b->caller && a->call == b->call;
}

static bool context_run__equals(const void *left, const void *right)
{
	const struct context_run *a = left, *b = right;

	return a->context == b->context && a->start == b->start && a->end == b->end &&
		a->target == b->target && a->verdict == b->verdict;
}

/* The caller of @context in which the same round of calls ended before, or NULL. */
static const struct context *context__find_repeat(const struct context *context)
{
	for (const struct context *earlier = context->caller;
	     earlier && 2 * earlier->depth >= context->depth; earlier = earlier->caller) {
		const struct context *a = context, *b = earlier;

		while (a != earlier && a->call == b->call) {
			a = a->caller;
			b = b->caller;
		}
		if (a == earlier)
			return earlier;
	}
	return NULL;
}

static int contexts__keep(struct contexts *contexts, void **slot, const void *record, size_t size,
			  struct diag *diag)
{
	if (contexts->list.nr + contexts->runs.nr >= MAX_CONTEXT_RECORDS)
		return diag__fail(
			diag, E2BIG,
			"more than %zu distinct contexts and ranges in them; "
			"take a part of the recording with --time, or leave out --context",
			MAX_CONTEXT_RECORDS);
	*slot = arena__alloc(&contexts->arena, size);
	if (!*slot)
		return -ENOMEM;
	memcpy(*slot, record, size);
	return 0;
}

int contexts__enter(struct contexts *contexts, const struct context **context, u64 call,
		    struct diag *diag)
{
	const struct context *caller =
		*context && (*context)->depth < MAX_CONTEXT_DEPTH ? *context : NULL;
	struct context key = { caller, call, contexts->list.nr, caller ? caller->depth + 1 : 1 };
	void **slot;
	int err = 0;

	*context = context__find_repeat(&key);
	if (*context)
		return 0;
	slot = table__slot(&contexts->by_call, hash_word(hash_word(0, (uintptr_t)caller), call),
			   &key, context__equals);
	if (!slot)
		return -ENOMEM;
	if (!*slot)
		err = contexts__keep(contexts, slot, &key, sizeof(key), diag) ?:
			vec__push(&contexts->list, *slot);
	*context = *slot;
	return err;
}

int contexts__add(struct contexts *contexts, const struct context_run *run, struct diag *diag)
{
	u64 hash = hash_word(hash_word(0, (uintptr_t)run->context), run->start);
	void **slot =
		table__slot(&contexts->by_run, hash_word(hash_word(hash, run->end), run->target),
			    run, context_run__equals);

	if (!slot)
		return -ENOMEM;
	if (!*slot)
		return contexts__keep(contexts, slot, run, sizeof(*run), diag) ?:
			vec__push(&contexts->runs, *slot);
	((struct context_run *)*slot)->count += run->count;
	return 0;
}

void contexts__exit(struct contexts *contexts)
{
	vec__free(&contexts->list);
	vec__free(&contexts->runs);
	table__exit(&contexts->by_call);
	table__exit(&contexts->by_run);
	arena__exit(&contexts->arena);
}
