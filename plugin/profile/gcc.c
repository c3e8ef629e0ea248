// SPDX-License-Identifier: GPL-2.0-only
#include "profile/profile.h"

const struct profile_format gcc_format = { .name = "gcc", .suffix = ".gcov" };
