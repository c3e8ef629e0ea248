// SPDX-License-Identifier: GPL-2.0-only
/* LLVM's sample profile as text, where indentation tells what was inlined into what. */
#include "compare/read-llvm.h"
#include "compare/scan.h"

struct parser {
	struct reading *reading;
	struct weights *weights;
	const struct instance *nest[MAX_INLINE_DEPTH + 1];
	size_t depth; /* how many of those are open */
};

/* llvm-profdata prints an MD5 name as a decimal number. */
static int find_function(struct parser *p, struct cursor name, struct profiled **function)
{
	struct cursor digits = name;
	u64 hash = scan__number(&digits, 10);
	const char *text = (const char *)name.pos;

	if (!name.left)
		return -EBADMSG;
	if (scan__is_done(&digits))
		return weights__function(p->weights, hash, NULL, 0, function);
	return weights__function(p->weights, function_id(text, name.left), text, name.left,
				 function);
}

static struct llvm_position take_position(struct cursor *c)
{
	struct llvm_position position = { scan__number(c, 10) };

	if (scan__accept(c, "."))
		position.discriminator = scan__number(c, 10);
	return position;
}

/* Turns "main:3.1 @ f:2 @ g" into "g", and gives the key of the call to it. */
static int take_callers(struct parser *p, struct cursor *context, u64 *call)
{
	const u8 *end;

	while (context->left && (end = memmem(context->pos, context->left, " @ ", 3))) {
		struct cursor frame = cursor__slice(context, end - context->pos);
		const u8 *colon = memrchr(frame.pos, ':', frame.left);
		struct profiled *caller;
		int err = find_function(p, cursor__slice(&frame, colon ? colon - frame.pos : 0),
					&caller);

		if (err)
			return err;
		scan__expect(&frame, ":");
		*call = llvm_key(llvm_callee_key(*call, caller), take_position(&frame));
		if (!scan__is_done(&frame))
			return -EBADMSG;
		scan__expect(context, " @ ");
	}
	return 0;
}

static struct cursor header_name(struct cursor line)
{
	scan__last_number(&line);
	scan__last_number(&line);
	return line;
}

static int parse_header(struct parser *p, struct cursor line)
{
	struct cursor name = header_name(line);
	struct profiled *function;
	u64 call = 0;
	int err = 0;

	if (scan__accept(&name, "[")) {
		struct cursor context = cursor__slice(&name, name.left - 1);

		p->weights->has_contexts = true;
		err = scan__accept(&name, "]") ? take_callers(p, &context, &call) : -EBADMSG;
		name = context;
	}
	if (!err)
		err = find_function(p, name, &function);
	if (err)
		return err;
	p->depth = 1;
	return weights__instance(p->weights, function, NULL, llvm_callee_key(call, function),
				 &p->nest[0]);
}

/* A name can hold colons and spaces, so a target ends at the first ":count" that ends a word. */
static struct cursor take_target(struct cursor *targets)
{
	struct cursor start = *targets;

	while (targets->left) {
		struct cursor word = scan__until(targets, ' ');

		scan__last_number(&word);
		scan__spaces(targets);
		if (!word.overrun)
			return cursor__slice(&start, word.pos + word.left - start.pos);
	}
	return *targets;
}

static int parse_counts(struct parser *p, struct llvm_position position, struct cursor rest)
{
	const struct instance *instance = p->nest[p->depth - 1];
	int err = llvm__add_line(p->weights, instance, position, scan__number(&rest, 10));

	if (!scan__spaces(&rest) && !scan__is_done(&rest))
		return -EBADMSG;
	while (!err && rest.left) {
		struct profiled *callee;

		err = find_function(p, take_target(&rest), &callee) ?:
			llvm__add_call(p->weights, instance, position, callee);
	}
	return err;
}

static int parse_inlined(struct parser *p, struct llvm_position position, struct cursor rest)
{
	size_t depth = p->depth++;
	struct profiled *callee;

	if (depth > MAX_INLINE_DEPTH)
		return -ELOOP;
	scan__last_number(&rest);
	return find_function(p, rest, &callee) ?:
		llvm__add_inlined(p->weights, p->nest[depth - 1], position, callee,
				  &p->nest[depth]);
}

static bool starts_with_count(struct cursor rest)
{
	struct cursor word = scan__until(&rest, ' ');
	u8 first = cursor__u8(&word);

	/* An MD5 name has a colon after its digits. */
	return first >= '0' && first <= '9' && !memchr(word.pos, ':', word.left);
}

static int parse_body(struct parser *p, struct cursor line)
{
	struct llvm_position position;

	if (scan__accept(&line, "!")) {
		p->weights->has_probes |= scan__accept(&line, "CFGChecksum:");
		return 0;
	}
	position = take_position(&line);
	scan__expect(&line, ":");
	scan__spaces(&line);
	if (scan__accept(&line, "vtables "))
		return 0;
	return starts_with_count(line) ? parse_counts(p, position, line) :
					 parse_inlined(p, position, line);
}

static int parse_line(struct parser *p, struct cursor line)
{
	size_t depth = scan__spaces(&line);
	int err;

	if (depth > p->depth)
		return reading__bad_line(p->reading, "it is indented too far");
	p->depth = depth;
	err = depth ? parse_body(p, line) : parse_header(p, line);
	if (err == -ELOOP)
		return reading__bad_line(p->reading, TOO_DEEP);
	if (err != -EBADMSG)
		return err;
	return reading__bad_line(p->reading,
				 depth ? "expected 'OFFSET: COUNT [NAME:COUNT]...' or "
					 "'OFFSET: NAME:TOTAL'" :
					 "expected 'NAME:TOTAL:HEAD'");
}

static int llvm_text_read(struct reading *reading)
{
	struct parser parser = { reading, reading->weights };
	struct cursor line;
	int err = 0;

	reading->weights->kind = SITES_LLVM;
	while (!err && reading__next_line(reading, &line))
		err = parse_line(&parser, line);
	return err;
}

static bool llvm_text_recognises(struct cursor start)
{
	struct cursor name = header_name(scan__first_line(start));

	return name.left && !scan__spaces(&name);
}

const struct profile_reader llvm_text_reader = {
	.name = "llvm-text",
	.recognises = llvm_text_recognises,
	.read = llvm_text_read,
};
