// SPDX-License-Identifier: GPL-2.0-only
#include "profile/profile.h"

const struct profile_format propeller_cc_format = { "propeller-cc", "_cc_profile.txt" };
const struct profile_format propeller_ld_format = { "propeller-ld", "_ld_profile.txt" };
