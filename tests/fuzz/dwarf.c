// SPDX-License-Identifier: GPL-2.0-only
/* Line tables, units, packages of split units, symbols and relocations, on into profiles. */
#include "lib/subject.h"

static const char *const sections[] = {
	".debug_line",
	".debug_info",
	".debug_abbrev",
	".debug_str",
	".debug_rnglists",
	".debug_ranges",
	".debug_addr",
	".debug_str_offsets",
	".debug_cu_index",
	".debug_info.dwo",
	".debug_abbrev.dwo",
	".debug_rnglists.dwo",
	".symtab",
	".rela.dyn",
	".rela.plt",
	".text",
	NULL,
};

static struct subject subjects[] = {
	{ "clang", { &llvm_text_format } },
	{ "clang", { &bolt_format } },
	{ "gcc", { &gcc_format } },
	{ "split", { &llvm_format } },
	{ "packed", { &llvm_format }, "context" },
	{ "gcc", { &gcc_format }, "gcov-version", "3" },
	{ "clang", { &llvm_format }, "llvm-symbol-list" },
};

bool fuzz(struct cursor input)
{
	struct subject *subject = &pick(subjects, cursor__u8(&input));

	subject__profile_with(subject, sections, input);
	return true;
}
