/* SPDX-License-Identifier: GPL-2.0-only */
/* The words of --dlarg: the command's options, and a few of the dlfilter's own. */
#ifndef PERF_FDO_DLFILTER_OPTIONS_H
#define PERF_FDO_DLFILTER_OPTIONS_H

#include "cli/cli.h"

/* Which samples perf script goes on to print. */
enum show {
	SHOW_ALL,
	SHOW_VALID,
	SHOW_FAULTY,
	SHOW_NONE,
};

struct options {
	struct args args;
	enum show show;
	const char *hardware;
	bool perf_has_vmlinux;
	char **words; /* those that ->args point into */
};

/* Returns a status, and has printed the mistake. options__exit() is due even then. */
int options__parse(struct options *options, int nr, char **dlargs);
void options__exit(struct options *options);

#endif
