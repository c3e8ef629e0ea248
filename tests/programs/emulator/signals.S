/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Loops under a fast timer, calls the handler once through a pointer, and writes
 * how often the handler ran, as eight bytes.
 */
#include <asm/unistd.h>

#define ROUNDS 1000000
#define SIGALRM 14
#define SA_RESTORER 0x04000000

	.text
	.globl _start
_start:
	mov	$__NR_rt_sigaction, %eax
	mov	$SIGALRM, %edi
	mov	$action, %esi
	xor	%edx, %edx
	mov	$8, %r10d
	syscall
	mov	$__NR_setitimer, %eax
	xor	%edi, %edi
	mov	$fast, %esi
	syscall

	mov	$ROUNDS, %r12d
	mov	$leaf, %ebx
top:	call	*%rbx
back:	dec	%r12d
again:	jnz	top

	mov	$__NR_setitimer, %eax
	mov	$never, %esi
	syscall
	mov	$handler, %eax
icall:	call	*%rax
done:	mov	$__NR_write, %eax
	mov	$1, %edi
	mov	$handled, %esi
	mov	$8, %edx
	syscall
	mov	$__NR_exit, %eax
	xor	%edi, %edi
	syscall

leaf:	ret

handler:
	incq	handled
leave:	ret

restorer:
	mov	$__NR_rt_sigreturn, %eax
	syscall

	.data
action:	.quad	handler, SA_RESTORER, restorer, 0
fast:	.quad	0, 200, 0, 200
never:	.quad	0, 0, 0, 0
handled: .quad	0

	.section .note.GNU-stack, "", @progbits
