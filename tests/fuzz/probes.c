// SPDX-License-Identifier: GPL-2.0-only
/* Pseudo probes, on into LLVM profiles with and without contexts. */
#include "lib/subject.h"

static const char *const sections[] = { ".pseudo_probe", ".pseudo_probe_desc", NULL };

static struct subject subjects[] = {
	{ "probes", { &llvm_text_format } },
	{ "probes", { &llvm_format }, "context" },
};

bool fuzz(struct cursor input)
{
	struct subject *subject = &pick(subjects, cursor__u8(&input));

	subject__profile_with(subject, sections, input);
	return true;
}
