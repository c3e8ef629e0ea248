/* SPDX-License-Identifier: GPL-2.0-only */
/* Every kind of branch, forward and backward. The test lists them by their labels. */
#define ROUNDS 3
#define NR_EXIT 93
#define NR_GETPID 172

	.arch	armv8.3-a
	.text
leaf:	ret
signed:	paciasp
auth:	retaa

	.globl _start
_start:
	mov	x19, #ROUNDS
top:	mov	x8, #NR_GETPID
	svc	#0
never:	cbz	x19, top
jump:	b	call
call:	bl	leaf
called:	adr	x1, signed
icall:	blr	x1
back:	adr	x1, leaf
	pacia	x1, x19
acall:	blraa	x1, x19
aback:	adr	x1, zero
ijump:	br	x1
	udf	#0
zero:	cbnz	x19, bit
	udf	#0
bit:	tbz	x19, #40, count
	udf	#0
count:	subs	x19, x19, #1
again:	b.ne	top
end:	mov	x8, #NR_EXIT
	mov	x0, #0
	svc	#0
