/* SPDX-License-Identifier: GPL-2.0-only */
/* The sections of a counts file. What no recording could have given is refused. */
#ifndef PERF_FDO_COUNTS_FILE_PARSE_H
#define PERF_FDO_COUNTS_FILE_PARSE_H

#include "counts/file.h"

struct file_parser {
	struct ledger *ledger; /* that all is added to */
	u64 weight;
	vec(u32) ids; /* the ledger's, for the binaries of the file at hand */
	vec(const struct context *) contexts; /* of the binary at hand, by their numbers */

	struct cursor rest;
	const u8 *field; /* the latest that was taken */
	int error;
	const char *fault; /* with -EBADMSG */
	const u8 *fault_at;
};

/* -EBADMSG and -EOVERFLOW are for the caller to describe. */
int file_parser__section(struct file_parser *parser, u32 type, struct cursor body);
void file_parser__exit(struct file_parser *parser);

#endif
