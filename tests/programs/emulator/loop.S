/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Every kind of branch, among all that ends a block in QEMU without being one.
 * The test lists the branches by their labels.
 */
#include <asm/unistd.h>

#define ROUNDS 10

	.text
	.globl _start
_start:
	mov	$ROUNDS, %r12d
top:
	lea	-256(%rsp), %rdi
	mov	$100, %ecx
	rep stosb
	mov	$__NR_getpid, %eax
	syscall
	test	%r12d, %r12d
	jz	top			/* never taken */
jump:	jmp	call
call:	call	called
called:	pop	%rax
	.fill	5000, 1, 0x90		/* too long for a block, and for a page */
	.balign	4096, 0xf8		/* clc: gas would jump over this many nops */
	.fill	4094, 1, 0x90
split:	{disp32} jmp indirect		/* lies in two pages */
	ud2
indirect:
	lea	recurse(%rip), %rax
	mov	$3, %ecx
icall:	call	*%rax
back:	lea	count(%rip), %r8
ijump:	notrack jmp *%r8
	ud2
count:	dec	%r12d
again:	jnz	top
	mov	$__NR_exit, %eax
	xor	%edi, %edi
	syscall

recurse:
	loop	deeper
leaf:	rep ret
deeper:	call	recurse
unwind:	ret

	.section .note.GNU-stack, "", @progbits
