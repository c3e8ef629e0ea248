/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What a function that a binary lacks has become. A successor is always a function that the
 * profile does not mention: one with the same name but for its decorations, or else the only one
 * that is now called from where the old one was.
 */
#ifndef PERF_FDO_COMPARE_SUCCESSOR_H
#define PERF_FDO_COMPARE_SUCCESSOR_H

#include "compare/fit.h"

/* Refines the misfits that are MISFIT_GONE. Only for the heaviest does it look at callers. */
int fit__find_successors(struct fit *fit, struct analysis *analysis);

#endif
