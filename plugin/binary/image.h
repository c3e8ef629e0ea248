/* SPDX-License-Identifier: GPL-2.0-only */
/* An ELF file, opened for reading. Addresses here and in the layers above are link addresses. */
#ifndef PERF_FDO_BINARY_IMAGE_H
#define PERF_FDO_BINARY_IMAGE_H

#include <gelf.h>

#include "base/build-id.h"
#include "base/cursor.h"
#include "base/diag.h"
#include "base/vec.h"

struct segment {
	u64 offset, size;
	u64 address;
};

/* A section that is loaded from the file. */
struct section {
	u64 address, size;
	const char *name;
	Elf_Scn *scn;
	bool is_code;
};

struct image {
	char *path;
	int fd;
	u64 size; /* when it was opened */
	Elf *elf;
	GElf_Ehdr ehdr;
	struct build_id build_id;
	bool is_program; /* rather than a library */
	vec(struct segment) code_segments;
	vec(struct section) sections; /* by address */
	struct diag *diag;
};

int image__open(struct image **image, const char *path, struct diag *diag);
void image__close(struct image *image);

/* A recording can take hours, and reading a mapped file that was cut since ends in SIGBUS. */
bool image__was_resized(const struct image *image);

/* Fails with -EUNUSABLE unless the file holds user code that can be decoded. */
int image__check_code(const struct image *image);

/* Whether both hold the same code at the same places. */
bool image__has_same_code(const struct image *a, const struct image *b);

/* Translates a file offset. Returns false unless an executable segment holds it. */
bool image__address_of(const struct image *image, u64 offset, u64 *address);

const struct section *image__section_at(const struct image *image, u64 address);

static inline bool image__is_code(const struct image *image, u64 address)
{
	const struct section *section = image__section_at(image, address);

	return section && section->is_code;
}

/* The bytes from @address to the end of its section; none if it is in no section. */
struct cursor image__bytes_at(const struct image *image, u64 address);

/* Finds a section that has contents, whether it is loaded or not. */
Elf_Scn *image__find_section(const struct image *image, const char *name);
Elf_Scn *image__find_section_by_type(const struct image *image, u32 type);
struct cursor elf_section_bytes(Elf_Scn *scn);

#endif
