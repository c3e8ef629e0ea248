/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A module is an object file, with no addresses and with DWARF that is still to be relocated. So
 * it is linked in memory, as the kernel would, and from then on is a binary like any other.
 *
 * Its text starts at MODULE_TEXT, and each symbol that it imports gets an address below that.
 */
#ifndef PERF_FDO_BINARY_KERNEL_MODULE_H
#define PERF_FDO_BINARY_KERNEL_MODULE_H

#include "base/diag.h"

#define MODULE_TEXT 0xffffffffc0000000ULL

/* The ELF type of the result. */
#define ET_MODULE 0xfe00

/* If *@fd is a module, packed or not, replaces it with its linked form. */
int module__link(int *fd, const char *path, struct diag *diag);

/* Of a module's file name, up to its ".ko"; or 0. */
static inline size_t module_name_len(const char *file)
{
	static const char *const endings[] = { ".ko", ".ko.xz", ".ko.gz", ".ko.zst" };

	for (size_t i = 0; i < ARRAY_SIZE(endings); i++) {
		if (ends_with(file, endings[i]))
			return strlen(file) - strlen(endings[i]);
	}
	return 0;
}

#endif
