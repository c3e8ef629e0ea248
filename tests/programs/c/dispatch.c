// SPDX-License-Identifier: GPL-2.0-only
/* Indirect control flow: jump tables, computed goto, function pointers and tail calls. */
#include <string.h>

#include "work.h"

#define CODE_SIZE 96
#define TEXT_SIZE 400

enum opcode {
	OP_ADD,
	OP_XOR,
	OP_SHIFT,
	OP_CALL,
	OP_SKIP,
	OP_PARITY,
	OP_HALT
};

static noinline uint32_t is_odd(uint32_t n);

/* Mutual recursion that compiles to tail calls. */
static noinline uint32_t is_even(uint32_t n)
{
	return n ? is_odd(n - 1) : 1;
}

static noinline uint32_t is_odd(uint32_t n)
{
	return n ? is_even(n - 1) : 0;
}

static uint32_t helper_common(uint32_t value)
{
	return value * 5 + 3;
}

static uint32_t helper_seldom(uint32_t value)
{
	return mix(value, 77);
}

static uint32_t helper_rare(uint32_t value)
{
	return note_rare(value) % 1000;
}

/* Writable and global, so that the compiler cannot know the targets. */
uint32_t (*helpers[])(uint32_t value) = { helper_common, helper_seldom, helper_rare };

/* An indirect tail call with one dominant target. */
static noinline uint32_t call_helper(uint32_t value)
{
	uint32_t pick = stir(value) % 64;

	return helpers[(pick >= 56) + (pick == 63)](value);
}

static noinline uint32_t run_switched(const uint8_t *code, uint32_t value)
{
	for (;;) {
		switch (*code++) {
		case OP_ADD:
			value += 0x9e37;
			break;
		case OP_XOR:
			value ^= value >> 7;
			__attribute__((fallthrough));
		case OP_SHIFT:
			value = rotate(value, 3);
			break;
		case OP_CALL:
			value = call_helper(value);
			break;
		case OP_SKIP:
			if (value % 8 == 0)
				code++;
			break;
		case OP_PARITY:
			value += is_even(value % 12);
			break;
		default:
			return value;
		}
	}
}

static noinline uint32_t run_threaded(const uint8_t *code, uint32_t value)
{
	static const void *const labels[] = {
		&&op_add, &&op_xor, &&op_shift, &&op_call, &&op_skip, &&op_parity, &&op_halt,
	};

	goto *labels[*code++];
op_add:
	value += 0x9e37;
	goto *labels[*code++];
op_xor:
	value ^= value >> 7;
op_shift:
	value = rotate(value, 3);
	goto *labels[*code++];
op_call:
	value = call_helper(value);
	goto *labels[*code++];
op_skip:
	if (value % 8 == 0)
		code++;
	goto *labels[*code++];
op_parity:
	value += value % 2 == 0;
	goto *labels[*code++];
op_halt:
	return value;
}

static noinline int calls_helper(uint8_t opcode)
{
	return opcode == OP_CALL;
}

uint32_t run_machine(uint32_t seed)
{
	/* Two halts, as the last instruction may skip one. */
	uint8_t code[CODE_SIZE] = { [CODE_SIZE - 2] = OP_HALT, OP_HALT };
	uint8_t pure[CODE_SIZE] = { [CODE_SIZE - 2] = OP_HALT, OP_HALT };
	uint32_t sum = 0;

	for (size_t i = 0; i < CODE_SIZE - 2; i++) {
		uint32_t pick = next_random(&seed) % 12;

		code[i] = pick < OP_HALT ? pick : pick % 2 * OP_CALL;
		pure[i] = calls_helper(code[i]) ? OP_ADD : code[i];
	}
	/* Helpers have state, so only code without them can be run twice and compared. */
	check(run_switched(pure, seed) == run_threaded(pure, seed), "interpreters agree");
	for (uint32_t i = 0; i < 3; i++)
		sum = run_threaded(code, run_switched(code, sum + i));
	return sum;
}

/* The usual case comes last, where a compiler without a profile does not expect it. */
static char random_character(uint32_t *seed)
{
	uint32_t pick = next_random(seed);

	if (pick % 32 == 0)
		return "+-*/(),;"[pick / 32 % 8];
	if (pick % 32 == 1)
		return (char)('0' + pick / 32 % 10);
	if (pick % 32 == 2)
		return ' ';
	return (char)('a' + pick / 32 % 26);
}

static noinline uint32_t weigh_operator(char character, uint32_t weight)
{
	switch (character) {
	case '*':
		weight = stir(weight);
		__attribute__((fallthrough));
	case '/':
		weight += 17;
		__attribute__((fallthrough));
	case '+':
		weight ^= 0x55;
		__attribute__((fallthrough));
	case '-':
		return weight * 3;
	case '(':
		return rotate(weight, 1);
	case ')':
		return rotate(weight, 31);
	case ',':
		return call_helper(weight);
	default:
		return weight;
	}
}

uint32_t run_lexer(uint32_t seed)
{
	char text[TEXT_SIZE + 1] = "";
	size_t words = 0, spaces = 0;
	uint32_t sum = 0;

	for (size_t i = 0; i < TEXT_SIZE; i++)
		text[i] = random_character(&seed);
	for (const char *at = text; *at; at++) {
		if (*at == ' ')
			spaces++;
		else if (*at >= '0' && *at <= '9')
			sum = sum * 10 + (uint32_t)(*at - '0');
		else if (*at < 'a')
			sum = weigh_operator(*at, sum);
		else
			sum = mix(sum, (uint32_t)*at);
	}
	for (const char *at = strchr(text, ' '); at; at = strchr(at + 1, ' '))
		words++;
	check(words == spaces && strlen(text) == TEXT_SIZE, "lexer agrees with libc");
	return sum;
}
