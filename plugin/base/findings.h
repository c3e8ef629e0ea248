/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Everything that is dropped, repaired or guessed is counted under one of these findings.
 * Their names are an interface, and Documentation/findings.md explains each of them.
 */
#ifndef PERF_FDO_BASE_FINDINGS_H
#define PERF_FDO_BASE_FINDINGS_H

enum finding {
	FINDING_CUT_SHORT,
	FINDING_BAD_FEATURE,
	FINDING_FEATURE_DROPPED,
	FINDING_READER_QUIT,
	FINDING_ORDER_OVERFLOW,
	FINDING_LOST_RECORDS,
	FINDING_NEWER_FORMAT,
	FINDING_COMPAT_DROPPED,
	FINDING_BYTE_ORDER,
	FINDING_DEFERRED_JOINED,
	FINDING_DEFERRED_MISSING,
	FINDING_DEFERRED_CUT,
	FINDING_NO_SYMBOLS,
	FINDING_NOT_UNWOUND,
	FINDING_MIXED_EVENTS,
	FINDING_THINNED_TRIGGER,
	FINDING_UNKNOWN_EVENT,
	FINDING_NO_BRANCH_STACK,
	FINDING_CALL_STACK_MODE,
	FINDING_FILTERED_STACK,
	FINDING_WRONG_PATH,
	FINDING_EMPTY_ENTRY,
	FINDING_UNMAPPED,
	FINDING_MATCHED_BY_NAME,
	FINDING_KERNEL_CROSSING,
	FINDING_UNFIT_BRANCH,
	FINDING_UNFIT_RANGE,
	FINDING_RANGE_LEAVES_BINARY,
	FINDING_POOR_FIT,
	FINDING_BAD_DWARF,
	FINDING_NO_DWARF,
	FINDING_DEBUG_FILE,
	FINDING_FOUND_ELSEWHERE,
	FINDING_BINARY_SKIPPED,
	NR_FINDINGS
};

enum severity {
	SEVERITY_NOTE, /* expected in a good recording */
	SEVERITY_NOTICE, /* no fault, but the user should know */
	SEVERITY_WARNING,
};

struct finding_info {
	const char *name;
	enum severity severity;
	const char *cause; /* names what is counted */
	const char *remedy;
};

extern const struct finding_info finding_table[NR_FINDINGS];

#endif
