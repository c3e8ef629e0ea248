// SPDX-License-Identifier: GPL-2.0-only
#include "cli/cli.h"

int cmd_probe(int argc, char **argv)
{
	return PERF_FDO_BAD_USAGE;
}
