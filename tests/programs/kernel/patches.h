/* SPDX-License-Identifier: GPL-2.0-only */
/* A site of each kind, with its entry in the table that the kernel patches it by. */

/* clang-format off */
.macro	function name
	.globl	\name
	.type	\name, @function
\name:
.endm

.macro	listed table, first, second, third
	.pushsection \table, "a"
	\first
	\second
	\third
	.popsection
.endm

.macro	ftrace
9:	call	__fentry__
	listed	__mcount_loc, ".quad 9b"
.endm

.macro	jump_label insn, target
9:	\insn
	listed	__jump_table, ".long 9b - .", ".long \target - .", ".quad 0"
.endm

.macro	static_call insn
9:	\insn
	listed	.static_call_sites, ".long 9b - .", ".long 0"
.endm

.macro	return
9:	.byte	0xe9
	.long	__x86_return_thunk - . - 4
	listed	.return_sites, ".long 9b - ."
.endm

.macro	retpoline opcode
9:	.byte	0x2e, \opcode
	.long	__x86_indirect_thunk_r11 - . - 4
	listed	.retpoline_sites, ".long 9b - ."
.endm

#ifndef ALTERNATIVE_SIZE
#define ALTERNATIVE_SIZE 14
#endif

.macro	alternative old, new
7:	\old
8:	.pushsection .altinstr_replacement, "ax"
5:	\new
6:	.popsection
	.pushsection .altinstructions, "a"
	.long	7b - ., 5b - .
	.fill	2 + 2 * (ALTERNATIVE_SIZE / 14), 1, 0x41
	.byte	8b - 7b, 6b - 5b
	.fill	ALTERNATIVE_SIZE % 2, 1, 0
	.popsection
.endm
