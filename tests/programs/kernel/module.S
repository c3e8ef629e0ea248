/* SPDX-License-Identifier: GPL-2.0-only */
/* A module with three sections of code. The one in the middle is gone once it has started. */
#include "patches.h"

	.text
	function module_work
module_traced:
	ftrace
module_calls:
	call	helper
module_back:
	nop
module_jumps:
	jmp	module_cold
	.size	module_work, . - module_work

	.section .init.text, "ax"
	function module_init
	.fill	100, 1, 0x90
	ret

	.section .text.unlikely, "ax"
	.balign	64
	function module_cold
	nop
module_returns:
	return
	.size	module_cold, . - module_cold

	.section .note.GNU-stack, "", @progbits
