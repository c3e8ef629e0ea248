// SPDX-License-Identifier: GPL-2.0-only
/* LLVM's sample profile as text. It cannot say that discriminators are flow-sensitive. */
#include "profile/llvm.h"

/* The format has no escapes, so what would change a line's meaning is replaced. */
static void write_name(FILE *out, const char *name)
{
	for (const char *c = name; *c; c++) {
		bool starts_syntax = c == name && strchr(" #[!", *c);

		putc_unlocked(is_control(*c) || starts_syntax ? '?' : *c, out);
	}
}

static void write_site(FILE *out, struct llvm_site site, int depth)
{
	fprintf(out, "%*s%u", depth, "", site.offset);
	if (site.discriminator)
		fprintf(out, ".%u", site.discriminator);
	fputs(": ", out);
}

static void write_body(FILE *out, const struct llvm_node *node, int depth)
{
	vec_for_each(line, &node->lines) {
		write_site(out, line->site, depth);
		fprintf(out, "%" PRIu64, line->count);
		for (size_t i = 0; i < line->nr_calls; i++) {
			putc(' ', out);
			write_name(out, line->calls[i].target);
			fprintf(out, ":%" PRIu64, line->calls[i].count);
		}
		putc('\n', out);
	}

	vec_for_each(child, &node->children) {
		write_site(out, (*child)->site, depth);
		write_name(out, (*child)->name);
		fprintf(out, ":%" PRIu64 "\n", (*child)->total);
		write_body(out, *child, depth + 1);
	}
}

static long llvm_text_write(struct profile_source *source, FILE *out)
{
	int err = llvm_profile__build(source);

	if (err)
		return err;
	vec_for_each(function, &source->llvm->tree.root.children) {
		write_name(out, (*function)->name);
		fprintf(out, ":%" PRIu64 ":%" PRIu64 "\n", (*function)->total, (*function)->head);
		write_body(out, *function, 1);
	}
	return (long)source->llvm->tree.root.children.nr;
}

const struct profile_format llvm_text_format = {
	.name = "llvm-text",
	.suffix = ".afdo.txt",
	.check = llvm_profile__check,
	.write = llvm_text_write,
};
