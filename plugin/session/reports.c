// SPDX-License-Identifier: GPL-2.0-only
/* Puts the report together, and writes it wherever it was asked for. */
#include "session/session.h"

static int report_row__cmp(const void *left, const void *right)
{
	const struct report_row *a = left, *b = right;
	int order = cmp(b->nr_branches, a->nr_branches) ?: cmp(b->nr_samples, a->nr_samples);

	order = order ?: strcmp(a->name, b->name);
	return order || !a->binary || !b->binary ? order : binary__cmp_names(a->binary, b->binary);
}

static int report__add_row(struct report *report, const char *name, const struct binary *binary,
			   u64 nr_samples, u64 nr_branches)
{
	report->nr_branches += nr_branches;
	return nr_samples || nr_branches ?
		vec__push(&report->rows, name, binary, nr_samples, nr_branches) :
		0;
}

static int report__add_rows(struct report *report, const struct perf_fdo *fdo)
{
	static const char *const names[] = {
		[BINARY_UNMAPPED] = "[unmapped]", [BINARY_KERNEL] = "[kernel]"
	};
	int err = 0;

	for (int i = BINARY_UNMAPPED; i < FIRST_BINARY; i++)
		err = err ?:
			    report__add_row(report, names[i], NULL, fdo->nr_fileless_samples[i],
					    fdo->counts.nr_fileless[i]);
	vec_for_each(entry, &fdo->binaries.list) {
		const struct binary *binary = *entry;

		err = err ?:
			    report__add_row(report, binary__name(binary), binary, binary->nr_samples,
					    binary->nr_branches);
	}
	vec__sort(&report->rows, report_row__cmp);
	return err;
}

static void report__grade(struct report *report, const struct perf_fdo *fdo)
{
	if (*fdo->unusable) {
		report->grade = GRADE_UNUSABLE;
		report->reason = fdo->unusable;
	} else if (diag__first_warning(&fdo->diag)) {
		report->grade = GRADE_POOR;
		report->reason = fdo->nr_inputs ? "a profile can be made, but mind the warnings" :
						  "the profile is stale";
	} else {
		report->reason = fdo->nr_inputs ? "this recording makes a sound profile" :
						  "the profile fits this build";
	}
}

static int write_report(struct perf_fdo *fdo, const struct report *report,
			const struct report_request *request)
{
	struct outfile out;
	int err = outfile__open(&out, request->path, 0666, &fdo->diag);

	if (err)
		return err;
	err = request->is_json ? report__write_json(report, out.file) :
				 report__write_text(report, out.file);
	err = err ?: outfile__commit(&out);
	outfile__discard(&out);
	return err;
}

void session__write_reports(struct perf_fdo *fdo)
{
	struct command_line next = {};
	struct report report = {
		.survey = &fdo->survey,
		.diag = &fdo->diag,
		.nr_samples = fdo->nr_samples,
		.nr_selected = fdo->nr_selected,
		.target = &fdo->target,
		.fit = fdo->has_fit ? &fdo->fit : NULL,
	};
	int err;

	if (!fdo->reports.nr)
		return;

	report__grade(&report, fdo);
	session__advise(fdo, &next);
	report.next_command = command_line__text(&next);
	err = next.failed || fdo->options.failed ? -ENOMEM : report__add_rows(&report, fdo);
	session__defer(fdo, err);
	vec_for_each(request, &fdo->reports) {
		if (!err)
			session__defer(fdo, write_report(fdo, &report, request));
	}

	vec__free(&report.rows);
	command_line__exit(&next);
}
