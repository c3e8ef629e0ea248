/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_FDO_PROFILE_BOLT_H
#define PERF_FDO_PROFILE_BOLT_H

#include "profile/profile.h"

/* Waits for its thread, if it has one. Takes NULL. */
void fdata__delete(struct fdata *fdata);

#endif
