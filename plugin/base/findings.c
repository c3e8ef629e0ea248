// SPDX-License-Identifier: GPL-2.0-only
#include "base/findings.h"

const struct finding_info finding_table[NR_FINDINGS] = {
	[FINDING_CUT_SHORT] = {
		"cut-short", SEVERITY_WARNING,
		"recordings that are cut short",
		"every whole record was used; stop perf with Ctrl-C, and check the disk",
	},
	[FINDING_BAD_FEATURE] = {
		"bad-feature", SEVERITY_WARNING,
		"damaged header sections",
		"they were skipped; copy or record the file again",
	},
	[FINDING_FEATURE_DROPPED] = {
		"feature-dropped", SEVERITY_NOTE,
		"header sections that the output cannot carry",
		"write a file with -o to keep those that a pipe has no room for",
	},
	[FINDING_READER_QUIT] = {
		"reader-quit", SEVERITY_NOTE,
		"readers downstream that quit early",
		"the rest of the input was still counted",
	},
	[FINDING_ORDER_OVERFLOW] = {
		"order-overflow", SEVERITY_WARNING,
		"times that records were counted before their round had ended",
		"a few may have met the wrong mapping; record to a file, or with a smaller -m",
	},
	[FINDING_LOST_RECORDS] = {
		"lost-records", SEVERITY_WARNING,
		"records that perf lost",
		"record with a longer period (-c) or larger buffers (-m)",
	},
	[FINDING_NEWER_FORMAT] = {
		"newer-format", SEVERITY_NOTICE,
		"parts from a newer perf",
		"they were not interpreted, and a stream keeps them",
	},
	[FINDING_COMPAT_DROPPED] = {
		"compat-dropped", SEVERITY_NOTICE,
		"dropped for the older reader",
		"a stream without --compat keeps them",
	},
	[FINDING_BYTE_ORDER] = {
		"byte-order", SEVERITY_WARNING,
		"big-endian records and header sections of an unknown layout",
		"they were dropped; read those on the machine that recorded them",
	},
	[FINDING_DEFERRED_JOINED] = {
		"deferred-joined", SEVERITY_NOTE,
		"samples joined with their deferred user frames",
		"they now have ordinary callchains",
	},
	[FINDING_DEFERRED_MISSING] = {
		"deferred-missing", SEVERITY_WARNING,
		"samples whose deferred user frames never came",
		"they keep their kernel frames; if they are many, record with larger buffers (-m)",
	},
	[FINDING_DEFERRED_CUT] = {
		"deferred-cut", SEVERITY_WARNING,
		"samples with no room for all of their user frames",
		"the outermost were dropped; record with a smaller depth (--call-graph fp,N)",
	},
	[FINDING_NO_SYMBOLS] = {
		"no-symbols", SEVERITY_WARNING,
		"folded without symbols",
		"name the recorded builds with -x, and a copy of /proc/kallsyms with --kallsyms",
	},
	[FINDING_NOT_UNWOUND] = {
		"not-unwound", SEVERITY_WARNING,
		"samples folded without unwinding their stack dumps",
		"record with --call-graph fp or lbr instead of dwarf",
	},
	[FINDING_MIXED_EVENTS] = {
		"mixed-events", SEVERITY_WARNING,
		"different events that were added up",
		"choose with --event",
	},
	[FINDING_THINNED_TRIGGER] = {
		"thinned-trigger", SEVERITY_WARNING,
		"triggers that were sampled, so that some may be missing",
		"-c and -F apply to tracepoints too; give the other event period= instead",
	},
	[FINDING_UNKNOWN_EVENT] = {
		"unknown-event", SEVERITY_WARNING,
		"samples of an event that the header does not list",
		"they were not counted; record again",
	},
	[FINDING_NO_BRANCH_STACK] = {
		"no-branch-stack", SEVERITY_NOTE,
		"samples without branches",
		"record with perf record -b, on a machine that has branch records",
	},
	[FINDING_CALL_STACK_MODE] = {
		"call-stack-mode", SEVERITY_WARNING,
		"samples whose branch stack holds open calls instead of history",
		"record with -b instead of --call-graph lbr",
	},
	[FINDING_FILTERED_STACK] = {
		"filtered-stack", SEVERITY_WARNING,
		"samples with only some kinds of branch, which give no ranges",
		"record with -b or -j any,u",
	},
	[FINDING_WRONG_PATH] = {
		"wrong-path", SEVERITY_NOTE,
		"branches on a mispredicted path",
		"they never retired, and were not counted",
	},
	[FINDING_EMPTY_ENTRY] = {
		"empty-entry", SEVERITY_NOTE,
		"empty entries",
		"a few are normal; a virtual machine that gives only these has no branch records",
	},
	[FINDING_UNMAPPED] = {
		"unmapped", SEVERITY_NOTE,
		"branches to code that no file backs",
		"this is JIT code, or perf lost the mappings",
	},
	[FINDING_MATCHED_BY_NAME] = {
		"matched-by-name", SEVERITY_WARNING,
		"binaries matched by name alone",
		"record with --buildid-mmap to be sure of the build",
	},
	[FINDING_KERNEL_CROSSING] = {
		"kernel-crossing", SEVERITY_NOTE,
		"branches into or out of the kernel",
		"interrupts and system calls are no edges of the program",
	},
	[FINDING_UNFIT_BRANCH] = {
		"unfit-branch", SEVERITY_NOTE,
		"branches that do not fit the instructions",
		"they were dropped; a few are normal, many mean another build",
	},
	[FINDING_UNFIT_RANGE] = {
		"unfit-range", SEVERITY_NOTE,
		"ranges that the code cannot run through",
		"they were dropped; a few are normal, many mean another build",
	},
	[FINDING_RANGE_LEAVES_BINARY] = {
		"range-leaves-binary", SEVERITY_NOTE,
		"ranges that end outside their binary",
		"they were dropped; signals and privilege filters leave such gaps",
	},
	[FINDING_POOR_FIT] = {
		"poor-fit", SEVERITY_WARNING,
		"binaries where many records do not fit the instructions",
		"those were dropped; make sure that this is the build that was recorded",
	},
	[FINDING_BAD_DWARF] = {
		"bad-dwarf", SEVERITY_WARNING,
		"compilation units with unreadable debug information",
		"their samples were left out; rebuild them, and keep any .dwo files",
	},
	[FINDING_NO_DWARF] = {
		"no-dwarf", SEVERITY_NOTE,
		"executed instructions without debug information",
		"they are in no LLVM profile; compile all hot code with -g",
	},
	[FINDING_DEBUG_FILE] = {
		"debug-file", SEVERITY_NOTE,
		"debug information from separate files",
		"each is of the same build as its binary",
	},
	[FINDING_FOUND_ELSEWHERE] = {
		"found-elsewhere", SEVERITY_NOTE,
		"binaries that were not at their recorded path",
		"these copies were used",
	},
	[FINDING_BINARY_SKIPPED] = {
		"binary-skipped", SEVERITY_WARNING,
		"profiles left out of the folder",
		"-v gives the reason for each",
	},
};
