/* SPDX-License-Identifier: GPL-2.0-only */
/* As in the kernel, three of the tables have only symbols to show where they are. */
SECTIONS
{
	. = 0xffffffff81000000;
	.text : { *(.head.text) *(.text) }
	.altinstr_replacement : { *(.altinstr_replacement) }
	. = ALIGN(4096);
	.rodata : {
		*(.rodata)
		__start_mcount_loc = .; *(__mcount_loc) __stop_mcount_loc = .;
		__start___jump_table = .; *(__jump_table) __stop___jump_table = .;
		__start_static_call_sites = .; *(.static_call_sites) __stop_static_call_sites = .;
	}
	.notes : { *(.note.gnu.build-id) }
}
