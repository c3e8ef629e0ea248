/* SPDX-License-Identifier: GPL-2.0-only */
/* Unpacks what kbuild packs modules and their sections with: xz, gzip, zlib or zstd. */
#ifndef PERF_FDO_BINARY_KERNEL_INFLATE_H
#define PERF_FDO_BINARY_KERNEL_INFLATE_H

#include "base/cursor.h"
#include "base/vec.h"

typedef vec(u8) byte_vec;

bool is_packed(struct cursor bytes);

/* Appends to @out. Fails with -ENOMEM, -EBADMSG, or -EFBIG once @out is past @limit. */
int inflate_all(byte_vec *out, struct cursor packed, size_t limit);

#endif
