// SPDX-License-Identifier: GPL-2.0-only
/* The basic-block address map, on into Propeller's files. */
#include "lib/subject.h"

static const char *const sections[] = { ".llvm_bb_addr_map", NULL };

static struct subject subjects[] = {
	{ "block-map", { &propeller_cc_format, &propeller_ld_format } },
};

bool fuzz(struct cursor input)
{
	struct subject *subject = &pick(subjects, cursor__u8(&input));

	subject__profile_with(subject, sections, input);
	return true;
}
