// SPDX-License-Identifier: GPL-2.0-only
/* LLVM's sample profile as text. It cannot say that discriminators are flow-sensitive. */
#include "profile/llvm.h"

/* The format has no escapes, so what would change a line's meaning is replaced. */
static void write_name(FILE *out, const char *name)
{
	for (const char *c = name; *c; c++) {
		bool starts_syntax = c == name && strchr(" #[!0123456789", *c);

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

static void write_count_of(FILE *out, const struct llvm_item *item)
{
	write_name(out, item->name->str);
	fprintf(out, ":%" PRIu64, item->count);
}

static void write_body(FILE *out, const struct llvm_function *function, int depth)
{
	llvm_for_each(struct llvm_line, line, function->lines) {
		write_site(out, line->item.site, depth);
		fprintf(out, "%" PRIu64, line->item.count);
		llvm_for_each(struct llvm_item, call, line->calls) {
			putc(' ', out);
			write_count_of(out, call);
		}
		putc('\n', out);
	}

	llvm_for_each(struct llvm_function, inlined, function->inlined) {
		write_site(out, inlined->item.site, depth);
		write_count_of(out, &inlined->item);
		putc('\n', out);
		write_body(out, inlined, depth + 1);
	}
}

static long llvm_text_write(struct profile_source *source, FILE *out)
{
	int err = llvm_profile__build(source);

	if (err)
		return err;
	llvm_for_each(struct llvm_function, function, source->llvm->tree.root.inlined) {
		write_count_of(out, &function->item);
		fprintf(out, ":%" PRIu64 "\n", function->head);
		write_body(out, function, 1);
	}
	return (long)llvm_list_length(source->llvm->tree.root.inlined);
}

const struct profile_format llvm_text_format = {
	.name = "llvm-text",
	.suffix = ".afdo.txt",
	.needs_debuginfo = true,
	.check = llvm_profile__check,
	.write = llvm_text_write,
};
