// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>

#include "profile/bolt-input.h"
#include "profile/bolt-plain.h"

long bolt__write_plain(struct checked *checked, FILE *out)
{
	const struct image *image = checked->code->image;
	struct relocs relocs = {};
	struct bolt_input input = {};
	size_t nr_lines = 0;
	int err = relocs__load(&relocs, checked->code) ?: bolt_input__init(&input, checked->code);

	for (size_t i = 0; !err && i < checked->samples.nr; i++) {
		const struct plain_sample *sample = &checked->samples.at[i];
		struct bolt_site site = bolt_input__site(&input, &relocs, sample->address, false);

		if (site.address == OUTSIDE)
			continue;
		if (!nr_lines++)
			fprintf(out, "%sno_lbr cycles\n",
				input.is_translated ? "boltedcollection\n" : "");
		bolt_input__write_site(&input, &relocs, site, out);
		fprintf(out, "%" PRIu64 "\n", sample->count);
	}
	bolt_input__exit(&input);
	relocs__exit(&relocs);

	if (err || nr_lines)
		return err ?: (long)checked->nr_routines_hit;
	return diag__fail(image->diag, EUNUSABLE,
			  "no sample is in a function with a symbol in %s; do not strip it",
			  image->path);
}

long bolt_preagg__write_plain(const struct checked *checked, FILE *out)
{
	fputs("E cycles\n", out);
	vec_for_each(sample, &checked->samples)
		fprintf(out, "S %" PRIx64 " %" PRIu64 "\n", sample->address, sample->count);
	return (long)checked->nr_routines_hit;
}
