/* SPDX-License-Identifier: GPL-2.0-only */
/* A kernel in little, with a label wherever a branch starts or lands. */
#include "patches.h"

	.section .head.text, "ax"
	.globl	_text
_text:	.fill	64, 1, 0x90

	.text
	.globl	_stext
_stext:
#ifdef SHIFT
	.skip	SHIFT, 0x90
#endif
	function sys_work
traced:	ftrace
after_trace:
	nop
off:	jump_label ".nops 5", unlikely
on:	jump_label "jmp unlikely", unlikely
calls:	call	helper
back:	nop
static:	static_call "call helper"
after_static:
	nop
indirect:
	retpoline 0xe8
after_indirect:
	nop
returns:
	return
unlikely:
	nop
tail:	static_call "jmp helper"
	.size	sys_work, . - sys_work

	function switcher
maybe:	.byte	0x0f, 0x85
	.long	__x86_indirect_thunk_r11 - . - 4
	listed	.retpoline_sites, ".long maybe - ."
feature:
	alternative "jmp.d32 slow", ""
grows:	alternative ".fill 20, 1, 0x90", "lfence; call helper; jz 6f; pause"
plain:	alternative "mov $1, %eax", "mov $2, %ecx"
slow:	nop
leaves:	ret
	.size	switcher, . - switcher

	.fill	16, 1, 0x90
	function helper
	test	%edi, %edi
helper_returns:
	return
	.size	helper, . - helper

	function __fentry__
	ret
	function __x86_return_thunk
	ret
	function __x86_indirect_thunk_r11
	jmp	*%r11

	.globl	__entry_text_start, __entry_text_end
__entry_text_start:
	function entry_syscall
enters:	call	sys_work
exits:	sysretq
	function asm_interrupt
resumes:
	iretq
__entry_text_end:

	listed	.call_sites, ".long calls - ."

	.section .rodata
	.asciz	"Linux version %s"
	.asciz	"Linux version 6.99.0-1-amd64 (builder) #1 SMP"
	.section .note.GNU-stack, "", @progbits
