// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>

#include "profile/bolt-names.h"
#include "profile/bolt-plain.h"

long bolt__write_plain(struct checked *checked, FILE *out)
{
	const struct image *image = checked->code->image;
	struct relocs relocs = {};
	size_t nr_lines = 0;
	int err = relocs__load(&relocs, checked->code);

	for (size_t i = 0; !err && i < checked->samples.nr; i++) {
		const struct plain_sample *sample = &checked->samples.at[i];
		struct bolt_name name;

		if (!bolt_name__find(&name, checked->code, &relocs, sample->address))
			continue;
		fputs(nr_lines++ ? "1 " : "no_lbr cycles\n1 ", out);
		bolt_name__write(&name, out);
		fprintf(out, " %" PRIx64 " %" PRIu64 "\n", sample->address - name.start,
			sample->count);
	}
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
