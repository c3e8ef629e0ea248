// SPDX-License-Identifier: GPL-2.0-only
/* A ledger as a counts file. All is sorted by what it is, and never by when it came. */
#include <unistd.h>

#include "base/byte-buffer.h"
#include "base/outfile.h"
#include "counts/file.h"
#include "counts/renumber.h"

/* A run; or a context, as a run in its caller that ends at its call. */
struct stored_run {
	u32 binary;
	u32 depth, index; /* of a context */
	u32 context; /* its number in the file */
	u64 end, start, target;
	u8 flags;
	u64 count;
};

typedef vec(struct stored_run) stored_runs;

struct file_writer {
	const struct ledger *ledger;
	struct byte_buffer out;
	vec(struct ledger_binary *) binaries;
	u32 *ids; /* the file's, for the ledger's */
	vec(struct trace) traces; /* with those */
	stored_runs calls, runs;
};

static void put_number(struct file_writer *w, u64 number)
{
	u8 bytes[10];
	size_t nr = 0;

	for (; number > 0x7f; number >>= 7)
		bytes[nr++] = number | 0x80;
	bytes[nr++] = number;
	byte_buffer__add(&w->out, bytes, nr);
}

static void put_string(struct file_writer *w, const char *string)
{
	byte_buffer__add(&w->out, string, strnlen(string, MAX_STORED_PATH));
	byte_buffer__add(&w->out, "", 1);
}

static void put_after(struct file_writer *w, u64 location, u64 base)
{
	if (location__binary(location) >= FIRST_BINARY)
		put_number(w, location__offset(location) - location__offset(base));
}

static void put_near(struct file_writer *w, u64 location, u64 base)
{
	u64 distance = location__offset(location) - location__offset(base);

	if (location__binary(location) >= FIRST_BINARY)
		put_number(w, (distance << 1) ^ -(distance >> 63));
}

static void put_totals(struct file_writer *w)
{
	const struct facts *facts = &w->ledger->facts;

	for (int i = 0; i < NR_TOTALS; i++)
		put_number(w, facts->totals[i]);
	put_number(w, min(facts->period, (u64)INT64_MAX));
	put_number(w, facts->traits);
}

static void put_events(struct file_writer *w)
{
	vec_for_each(event, &w->ledger->facts.events) {
		put_string(w, event->name);
		put_number(w, event->nr_samples);
		put_number(w, event->nr_entries);
	}
}

static void put_machines(struct file_writer *w)
{
	vec_for_each(machine, &w->ledger->facts.machines) {
		put_string(w, machine->source);
		put_string(w, machine->arch);
		put_string(w, machine->id);
		put_string(w, machine->description);
		put_number(w,
			   machine->is_guessed * STORED_MACHINE_GUESSED |
				   machine->has_stacks * STORED_MACHINE_HAS_STACKS |
				   machine->has_predictions * STORED_MACHINE_PREDICTS);
		put_number(w, machine->depth);
	}
}

static void put_findings(struct file_writer *w)
{
	vec_for_each(finding, &w->ledger->facts.findings) {
		put_string(w, finding->name);
		put_number(w, finding->count);
		put_number(w, finding->details.nr);
		vec_for_each(detail, &finding->details)
			put_string(w, detail->str);
	}
}

static void put_binaries(struct file_writer *w)
{
	vec_for_each(entry, &w->binaries) {
		const struct ledger_binary *binary = *entry;

		put_number(w, binary->kind);
		byte_buffer__add(&w->out, &binary->build_id, sizeof(binary->build_id));
		put_number(w, binary->sightings.nr);
		vec_for_each(sighting, &binary->sightings) {
			put_string(w, sighting->path);
			put_string(w, sighting->release.str);
		}
		put_number(w,
			   binary->was_mapped_first * STORED_BINARY_MAPPED_FIRST |
				   binary->lacks_contexts * STORED_BINARY_LACKS_CONTEXTS);
		put_number(w, binary->nr_samples);
		put_number(w, binary->nr_chains);
	}
}

static enum stored_range trace__stored_range(const struct trace *trace)
{
	if (!trace__end(trace))
		return STORED_RANGE_NONE;
	switch (trace->marked_end & TRACE_UNBOUNDED) {
	case TRACE_UNBOUNDED:
		return STORED_RANGE_RUNS_ON;
	case TRACE_ENDS_IN_TRAP:
		return STORED_RANGE_TO_TRAP;
	case TRACE_ENDS_OPEN:
		return STORED_RANGE_TO_ANYWHERE;
	default:
		return STORED_RANGE_TO_BRANCH;
	}
}

static u8 trace__stored_flags(const struct trace *trace)
{
	return trace__stored_range(trace) |
		(trace->marked_end & TRACE_NEWEST ? STORED_TRACE_NEWEST : 0) |
		(trace->marked_end & TRACE_MAYBE_DOUBLE ? STORED_TRACE_MAYBE_DOUBLE : 0);
}

/* What the traces of a group have in common. Plain samples come last. */
static u64 trace__group(const struct trace *trace)
{
	return (trace__is_plain(trace) * MAX_BINARIES + location__binary(trace->to)) *
		MAX_BINARIES +
		location__binary(trace->from);
}

static int trace__cmp(const void *left, const void *right)
{
	const struct trace *a = left, *b = right;
	int order = cmp(trace__group(a), trace__group(b)) ?: cmp(a->to, b->to);

	order = order ?: cmp(a->from, b->from) ?: cmp(trace__end(a), trace__end(b));
	return order ?: cmp(trace__stored_flags(a), trace__stored_flags(b));
}

static void put_trace(struct file_writer *w, const struct trace *trace, const struct trace *last)
{
	bool stays = location__binary(trace->from) == location__binary(trace->to);
	enum stored_range range = trace__stored_range(trace);

	put_after(w, trace->to, last->to);
	if (trace__is_plain(trace)) {
		put_number(w, trace->count);
		return;
	}
	put_near(w, trace->from, stays ? trace->to : last->from);
	put_number(w,
		   trace__stored_flags(trace) |
			   (trace->mispredicts ? STORED_TRACE_MISPREDICTED : 0));
	if (range != STORED_RANGE_NONE && range != STORED_RANGE_RUNS_ON)
		put_near(w, trace__end(trace), trace->to);
	put_number(w, trace->count);
	if (trace->mispredicts)
		put_number(w, trace->mispredicts);
}

static void put_groups(struct file_writer *w, bool are_plain)
{
	const struct trace *at = w->traces.at;

	for (size_t first = 0, past = 0; first < w->traces.nr; first = past) {
		while (past < w->traces.nr && trace__group(&at[past]) == trace__group(&at[first]))
			past++;
		if (trace__is_plain(&at[first]) != are_plain)
			continue;
		put_number(w, location__binary(at[first].to));
		if (!are_plain)
			put_number(w, location__binary(at[first].from));
		put_number(w, past - first);
		for (size_t i = first; i < past; i++)
			put_trace(w, &at[i], i > first ? &at[i - 1] : &(struct trace){});
	}
}

static void put_traces(struct file_writer *w)
{
	put_groups(w, false);
}

static void put_samples(struct file_writer *w)
{
	put_groups(w, true);
}

/* Writes those of @binary, from *@next on. */
static void put_runs(struct file_writer *w, const stored_runs *runs, size_t *next, u32 binary)
{
	u64 last_end = 0;
	u32 last_context = 0;
	size_t past = *next;

	while (past < runs->nr && runs->at[past].binary == binary)
		past++;
	put_number(w, past - *next);
	for (; *next < past; ++*next) {
		const struct stored_run *run = &runs->at[*next];

		put_number(w, run->context - last_context);
		if (runs == &w->runs)
			put_number(w, run->flags);
		put_near(w, run->end, last_end);
		put_near(w, run->start, run->end);
		put_near(w, run->target, run->end);
		if (runs == &w->runs)
			put_number(w, run->count);
		last_context = run->context;
		last_end = run->end ?: last_end;
	}
}

static u32 next_binary(const stored_runs *runs, size_t next)
{
	return next < runs->nr ? runs->at[next].binary : UINT32_MAX;
}

static void put_contexts(struct file_writer *w)
{
	for (size_t call = 0, run = 0; call < w->calls.nr || run < w->runs.nr;) {
		u32 binary = min(next_binary(&w->calls, call), next_binary(&w->runs, run));

		put_number(w, binary);
		put_runs(w, &w->calls, &call, binary);
		put_runs(w, &w->runs, &run, binary);
	}
}

static int cmp_binaries(const void *a, const void *b)
{
	return ledger_binary__cmp(*(struct ledger_binary *const *)a,
				  *(struct ledger_binary *const *)b);
}

static int file_writer__sort_traces(struct file_writer *w)
{
	const struct ledger *ledger = w->ledger;

	w->ids = renumbering__new(ledger->binaries.nr);
	if (!w->ids || vec__reserve(&w->binaries, ledger->binaries.nr) ||
	    vec__reserve(&w->traces, ledger->counts.traces.nr))
		return -ENOMEM;

	vec_for_each(binary, &ledger->binaries)
		w->binaries.at[w->binaries.nr++] = *binary;
	vec__sort(&w->binaries, cmp_binaries);
	for (size_t i = 0; i < w->binaries.nr; i++)
		w->ids[w->binaries.at[i]->id] = FIRST_BINARY + i;

	vec_for_each(trace, &ledger->counts.traces)
		w->traces.at[w->traces.nr++] = trace__renumber(*trace, w->ids);
	vec__sort(&w->traces, trace__cmp);
	return 0;
}

static int stored_run__cmp(const void *left, const void *right)
{
	const struct stored_run *a = left, *b = right;
	int order = cmp(a->binary, b->binary) ?: cmp(a->depth, b->depth);

	order = order ?: cmp(a->context, b->context) ?: cmp(a->end, b->end);
	return order			  ?:
		cmp(a->start, b->start)	  ?:
		cmp(a->target, b->target) ?:
					    cmp(a->flags, b->flags);
}

/* One depth after another, as each is sorted by the @numbers of the one before. */
static void file_writer__number_calls(struct file_writer *w, u32 *numbers)
{
	struct context *const *contexts = w->ledger->counts.contexts.list.at;
	struct stored_run *at = w->calls.at;
	u32 number = 0;

	vec__sort(&w->calls, stored_run__cmp);
	for (size_t first = 0, past = 0; first < w->calls.nr; first = past) {
		for (; past < w->calls.nr && at[past].binary == at[first].binary &&
		     at[past].depth == at[first].depth;
		     past++) {
			const struct context *caller = contexts[at[past].index]->caller;

			at[past].context = caller ? numbers[caller->index] : 0;
		}
		qsort(at + first, past - first, sizeof(*at), stored_run__cmp);
		if (at[first].depth == 1)
			number = 0;
		for (size_t i = first; i < past; i++)
			numbers[at[i].index] = ++number;
	}
}

static u8 context_run__stored_flags(const struct context_run *run)
{
	return (run->start ? STORED_RUN_HAS_START : 0) | (run->end ? STORED_RUN_HAS_END : 0) |
		(run->target ? STORED_RUN_HAS_TARGET : 0) |
		(run->verdict == CHAIN_HAS_IT ? STORED_RUN_IN_CHAIN : 0) |
		(run->verdict == CHAIN_LACKS_IT ? STORED_RUN_NOT_IN_CHAIN : 0);
}

static int file_writer__sort_contexts(struct file_writer *w)
{
	const struct contexts *contexts = &w->ledger->counts.contexts;
	u32 *numbers = calloc(contexts->list.nr + 1, sizeof(*numbers));

	if (!numbers || vec__reserve(&w->calls, contexts->list.nr) ||
	    vec__reserve(&w->runs, contexts->runs.nr)) {
		free(numbers);
		return -ENOMEM;
	}
	vec_for_each(entry, &contexts->list) {
		const struct context *context = *entry;

		w->calls.at[w->calls.nr++] = (struct stored_run){
			w->ids[location__binary(context->call)],
			context->depth,
			context->index,
			.end = context->call,
		};
	}
	file_writer__number_calls(w, numbers);

	vec_for_each(entry, &contexts->runs) {
		const struct context_run *run = *entry;

		w->runs.at[w->runs.nr++] = (struct stored_run){
			w->ids[context_run__binary(run)],
			.context = run->context ? numbers[run->context->index] : 0,
			.end = run->end,
			.start = run->start,
			.target = run->target,
			.flags = context_run__stored_flags(run),
			.count = run->count,
		};
	}
	vec__sort(&w->runs, stored_run__cmp);
	free(numbers);
	return 0;
}

static int file_writer__section(struct file_writer *w, u32 type, void (*put)(struct file_writer *))
{
	struct counts_section section = { type };
	size_t start = w->out.bytes.nr, size;
	u32 checksum;

	byte_buffer__add(&w->out, &section, sizeof(section));
	put(w);
	if (w->out.failed)
		return -ENOMEM;
	size = w->out.bytes.nr - start - sizeof(section);
	if (size > UINT32_MAX)
		return diag__fail(w->ledger->diag, EFBIG,
				  "a section of the counts would take over 4 GiB; add up fewer");
	if (!size) {
		w->out.bytes.nr = start;
		return 0;
	}

	section.size = size;
	memcpy(w->out.bytes.at + start, &section, sizeof(section));
	checksum = counts_checksum(w->out.bytes.at + start, sizeof(section) + size);
	byte_buffer__add(&w->out, &checksum, sizeof(checksum));
	return w->out.failed ? -ENOMEM : 0;
}

static int file_writer__encode(struct file_writer *w)
{
	static void (*const put_section[NR_COUNTS_SECTIONS])(struct file_writer *) = {
		[COUNTS_TOTALS] = put_totals,	  [COUNTS_EVENTS] = put_events,
		[COUNTS_MACHINES] = put_machines, [COUNTS_FINDINGS] = put_findings,
		[COUNTS_BINARIES] = put_binaries, [COUNTS_TRACES] = put_traces,
		[COUNTS_SAMPLES] = put_samples,	  [COUNTS_CONTEXTS] = put_contexts,
	};
	struct counts_header header = { COUNTS_MAGIC, COUNTS_VERSION };
	int err = file_writer__sort_traces(w) ?: file_writer__sort_contexts(w);

	byte_buffer__add(&w->out, &header, sizeof(header));
	for (u32 type = COUNTS_TOTALS; !err && type < NR_COUNTS_SECTIONS; type++)
		err = file_writer__section(w, type, put_section[type]);
	if (err)
		return err;

	header.size = w->out.bytes.nr;
	header.checksum = counts_checksum(&header, offsetof(struct counts_header, checksum));
	memcpy(w->out.bytes.at, &header, sizeof(header));
	return 0;
}

/* Counts may be all that is left of their recordings, so they must outlast the machine too. */
static int write_durably(const struct byte_buffer *buffer, const char *path, struct diag *diag)
{
	struct outfile out;
	int err = outfile__open(&out, path, 0666, diag);

	if (err)
		return err;
	if (fwrite(buffer->bytes.at, buffer->bytes.nr, 1, out.file) != 1 || fflush(out.file) ||
	    (out.target && fsync(fileno(out.file)) && errno != EINVAL))
		err = diag__errno(diag, "write", path);
	err = err ?: outfile__commit(&out);
	outfile__discard(&out);
	return err;
}

int ledger__write(struct ledger *ledger, const char *path)
{
	struct file_writer w = { ledger };
	int err;

	facts__trim(&ledger->facts);
	err = file_writer__encode(&w) ?: write_durably(&w.out, path, ledger->diag);
	vec__free(&w.out.bytes);
	vec__free(&w.binaries);
	vec__free(&w.traces);
	vec__free(&w.calls);
	vec__free(&w.runs);
	free(w.ids);
	return err;
}
