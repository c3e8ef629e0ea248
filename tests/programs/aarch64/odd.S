/* SPDX-License-Identifier: GPL-2.0-only */
/* What only AArch64 code has, in a loop. Link it with .far out of a call's reach. */
	.arch	armv8.5-a
#define FUNCTION(name) .globl name; .type name, %function; name:
#define END(name) .size name, . - name

	.text
FUNCTION(_start)
	mov	x19, #3000
1:	bl	atomic
	bl	pool
	bl	far
	mov	x8, #172		/* getpid */
	svc	#0
	subs	x19, x19, #1
	b.ne	1b
	mov	x0, #0
	mov	x8, #93			/* exit */
	svc	#0
END(_start)

FUNCTION(atomic)
	bti	c
	paciasp
	adrp	x1, counter
	add	x1, x1, :lo12:counter
	tbz	x19, #0, 1f
	nop
1:	ldaddal	x19, x0, [x1]
	retaa
END(atomic)

/* Its literal reads as a jump to the add, where no block starts. */
FUNCTION(pool)
	ldr	w0, 1f
	b	2f
1:	.word	0x14000002
2:	sub	w0, w0, #1
	add	w0, w0, #1
	ret
END(pool)

	.section .far, "ax"
FUNCTION(far)
	bti	jc
	ret
END(far)

	.data
	.balign	8
counter:
	.quad	0
