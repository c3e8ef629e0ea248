// SPDX-License-Identifier: GPL-2.0-only
/* A profile of any format. By the first byte it is compared with itself, or fitted to a binary. */
#include "lib/harness.h"

bool fuzz(struct cursor input)
{
	u8 choices = cursor__u8(&input);
	struct path profile = save_temp_file("profile", input);
	struct perf_fdo *fdo = new_session();

	expect(!perf_fdo__add_report(fdo, choices & 1 ? "json" : "text", "/dev/null"));
	if (choices & 2) {
		expect(!perf_fdo__add_binary(fdo, fixture(choices & 4 ? "gcc" : "clang").str));
		expect(!perf_fdo__set_old_profile(fdo, profile.str) && !perf_fdo__start(fdo));
		explained(perf_fdo__finish(fdo));
	} else if (choices & 4) {
		explained(perf_fdo__diff(fdo, profile.str, fixture("clang.llvm-text").str, 0));
	} else {
		/* That status would say that a profile is unlike itself. */
		expect(explained(perf_fdo__diff(fdo, profile.str, profile.str, 0.999)) !=
		       PERF_FDO_UNUSABLE);
	}
	perf_fdo__delete(fdo);
	return true;
}
