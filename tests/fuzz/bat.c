// SPDX-License-Identifier: GPL-2.0-only
/* BOLT's address translation table and the symbols that go with it, on into a BOLT profile. */
#include "lib/subject.h"

static const char *const sections[] = { ".note.bolt_bat", ".symtab", NULL };

static struct subject subjects[] = {
	{ "bat", { &bolt_format } },
};

bool fuzz(struct cursor input)
{
	struct subject *subject = &pick(subjects, cursor__u8(&input));

	subject__profile_with(subject, sections, input);
	return true;
}
