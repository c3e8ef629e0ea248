/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A loop that calls a function, with a label wherever a branch starts or lands.
 *
 * SHIFT moves the code, as a rebuild would. FAR gives work() a section of its own. SPIN adds a
 * loop of one block.
 */
	.text
#ifdef SHIFT
	.skip	SHIFT, 0x90
#endif
	.globl	_start
	.type	_start, @function
_start:	mov	$1000, %ecx
lap:	nop
calls:	call	work
back:	dec	%ecx
repeats:
	jnz	lap
done:	mov	$60, %eax
	xor	%edi, %edi
	syscall
	.size	_start, . - _start

#ifdef FAR
	.section .far, "ax", @progbits
#endif
	.type	work, @function
work:	test	$1, %cl
skips:	jz	returns
odd:	inc	%edx
returns:
	ret
	.size	work, . - work

#ifdef SPIN
	.type	spin, @function
spin:	dec	%ecx
spins:	jnz	spin
leaps:	jmp	lands
	ud2
lands:	nop
rewinds:
	jmp	spin
	.size	spin, . - spin
#endif

	.section .note.GNU-stack, "", @progbits
