// SPDX-License-Identifier: GPL-2.0-only
#include "counts/facts.h"

/* For items that start with their name. */
static int cmp_names(const void *a, const void *b)
{
	return strcmp(a, b);
}

static int machine_fact__cmp(const void *left, const void *right)
{
	const struct machine_fact *a = left, *b = right;
	int order = strcmp(a->source, b->source) ?: strcmp(a->arch, b->arch);

	order = order ?: strcmp(a->id, b->id) ?: strcmp(a->description, b->description);
	return order ?: cmp(a->has_stacks, b->has_stacks) ?: cmp(a->is_guessed, b->is_guessed);
}

static int finding_fact__cmp(const void *left, const void *right)
{
	const struct finding_fact *a = left, *b = right;

	return strcmp(a->name, b->name) ?: cmp(a->is_list, b->is_list);
}

void facts__trim(struct facts *facts)
{
	facts->events.nr = min(facts->events.nr, MAX_FACTS);
	facts->machines.nr = min(facts->machines.nr, MAX_FACTS);
	for (; facts->findings.nr > MAX_FACTS; facts->findings.nr--)
		vec__free(&vec__last(&facts->findings)->details);
}

struct event_fact *facts__event(struct facts *facts, const struct event_fact *key)
{
	facts__trim(facts);
	return vec__findnew(&facts->events, key, cmp_names);
}

struct finding_fact *facts__finding(struct facts *facts, const struct finding_fact *key)
{
	facts__trim(facts);
	return vec__findnew(&facts->findings, key, finding_fact__cmp);
}

int facts__add_machine(struct facts *facts, const struct machine_fact *machine)
{
	struct machine_fact *sum = vec__findnew(&facts->machines, machine, machine_fact__cmp);

	if (!sum)
		return -ENOMEM;
	sum->has_predictions |= machine->has_predictions;
	sum->depth = max(sum->depth, machine->depth);
	facts__trim(facts);
	return 0;
}

int finding_fact__add_detail(struct finding_fact *finding, const struct detail *detail)
{
	size_t limit = finding->is_list ? MAX_LISTED_DETAILS : 1;

	if (!vec__findnew(&finding->details, detail, cmp_names))
		return -ENOMEM;
	finding->details.nr = min(finding->details.nr, limit);
	return 0;
}

static void keep_gain(u64 *count, u64 *before)
{
	*count -= min(*count, *before);
	*before += *count;
}

int facts__keep_news(struct facts *facts, struct facts *before)
{
	size_t nr_kept = 0;

	/* With this room, nothing below can fail. */
	if (vec__reserve(&before->events, facts->events.nr + 1) ||
	    vec__reserve(&before->findings, facts->findings.nr + 1))
		return -ENOMEM;

	for (int i = 0; i < NR_TOTALS; i++)
		keep_gain(&facts->totals[i], &before->totals[i]);
	vec_for_each(event, &facts->events) {
		struct event_fact key = *event, *old;

		key.nr_samples = key.nr_entries = 0;
		old = facts__event(before, &key);
		keep_gain(&event->nr_samples, &old->nr_samples);
		keep_gain(&event->nr_entries, &old->nr_entries);
	}
	vec_for_each(finding, &facts->findings) {
		struct finding_fact key = { .is_list = finding->is_list };

		memcpy(key.name, finding->name, sizeof(key.name));
		keep_gain(&finding->count, &facts__finding(before, &key)->count);
		if (finding->count || finding->is_list)
			facts->findings.at[nr_kept++] = *finding;
		else
			vec__free(&finding->details);
	}
	facts->findings.nr = nr_kept;
	return 0;
}

void facts__exit(struct facts *facts)
{
	vec_for_each(finding, &facts->findings)
		vec__free(&finding->details);
	vec__free(&facts->events);
	vec__free(&facts->machines);
	vec__free(&facts->findings);
}
