/* SPDX-License-Identifier: GPL-2.0-only */
/* The program in tests/data/version-1.counts, from offset 0x1000. Neither may change. */
	.text
	.globl	_start
	.type	_start, @function
_start:	nop		/* 0x1000 */
	call	work	/* 0x1001 */
	syscall		/* 0x1006 */
	dec	%edi	/* 0x1008 */
	jnz	_start	/* 0x100a */
	ret		/* 0x100c */
	.size	_start, . - _start

	.type	work, @function
work:	nop		/* 0x100d */
	ret		/* 0x100e */
	.size	work, . - work

	.section .note.GNU-stack, "", @progbits
