// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <lzma.h>
#include <zlib.h>
#include <zstd.h>

#include "binary/kernel/inflate.h"

#define XZ_MAGIC "\xfd\x37zXZ"
#define ZSTD_MAGIC "\x28\xb5\x2f\xfd"
#define GZIP_MAGIC "\x1f\x8b"
#define ZLIB_OR_GZIP (MAX_WBITS + 32)
#define MAX_XZ_MEMORY (128 * MiB) /* twice what xz -9 needs, and as much as zstd allows */
#define STEP (256 * KiB)

static bool has_magic(struct cursor bytes, const char *magic)
{
	const void *start = cursor__take(&bytes, strlen(magic));

	return start && !memcmp(start, magic, strlen(magic));
}

bool is_packed(struct cursor bytes)
{
	return has_magic(bytes, XZ_MAGIC) || has_magic(bytes, ZSTD_MAGIC) ||
		has_magic(bytes, GZIP_MAGIC);
}

static int make_room(byte_vec *out, size_t limit)
{
	return out->nr > limit ? -EFBIG : vec__reserve(out, STEP);
}

static int inflate_xz(byte_vec *out, struct cursor packed, size_t limit)
{
	lzma_stream stream = { .next_in = packed.pos, .avail_in = packed.left };
	lzma_ret ret = lzma_stream_decoder(&stream, MAX_XZ_MEMORY, 0);
	int err = 0;

	while (ret == LZMA_OK && !(err = make_room(out, limit))) {
		stream.next_out = out->at + out->nr;
		stream.avail_out = STEP;
		ret = lzma_code(&stream, LZMA_FINISH);
		out->nr += STEP - stream.avail_out;
	}
	lzma_end(&stream);
	if (err || ret == LZMA_STREAM_END)
		return err;
	if (ret == LZMA_MEMLIMIT_ERROR)
		return -EFBIG;
	return ret == LZMA_MEM_ERROR ? -ENOMEM : -EBADMSG;
}

static int inflate_zstd(byte_vec *out, struct cursor packed, size_t limit)
{
	ZSTD_inBuffer in = { packed.pos, packed.left };
	ZSTD_DStream *stream = ZSTD_createDStream();
	int err = stream ? 0 : -ENOMEM;

	for (size_t to_come = 1; to_come && !err && !(err = make_room(out, limit));) {
		ZSTD_outBuffer room = { out->at + out->nr, STEP };

		to_come = ZSTD_decompressStream(stream, &room, &in);
		out->nr += room.pos;
		if (ZSTD_isError(to_come) || (to_come && in.pos == in.size && room.pos < STEP))
			err = -EBADMSG;
	}
	ZSTD_freeDStream(stream);
	return err;
}

static int inflate_zlib(byte_vec *out, struct cursor packed, size_t limit)
{
	z_stream stream = { .next_in = (u8 *)packed.pos, .avail_in = min(packed.left, UINT32_MAX) };
	int ret = inflateInit2(&stream, ZLIB_OR_GZIP), err = 0;

	while (ret == Z_OK && !(err = make_room(out, limit))) {
		stream.next_out = out->at + out->nr;
		stream.avail_out = STEP;
		ret = inflate(&stream, Z_NO_FLUSH);
		out->nr += STEP - stream.avail_out;
	}
	inflateEnd(&stream);
	if (err || ret == Z_STREAM_END)
		return err;
	return ret == Z_MEM_ERROR ? -ENOMEM : -EBADMSG;
}

int inflate_all(byte_vec *out, struct cursor packed, size_t limit)
{
	if (has_magic(packed, XZ_MAGIC))
		return inflate_xz(out, packed, limit);
	return has_magic(packed, ZSTD_MAGIC) ? inflate_zstd(out, packed, limit) :
					       inflate_zlib(out, packed, limit);
}
