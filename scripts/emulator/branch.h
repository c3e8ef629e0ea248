/* SPDX-License-Identifier: GPL-2.0-only */
/* A branch instruction, in terms that fit any architecture. */
#ifndef EMULATOR_BRANCH_H
#define EMULATOR_BRANCH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum branch_kind {
	BRANCH_CONDITIONAL,
	BRANCH_JUMP,
	BRANCH_CALL,
	BRANCH_RETURN,
	/* Only a kernel's recording has these. */
	BRANCH_SYSCALL,
	BRANCH_INTERRUPT,
	BRANCH_INTERRUPT_RETURN,
};

struct branch {
	uint64_t address;
	uint64_t next; /* the instruction that follows in memory */
	uint64_t target; /* of a direct branch */
	enum branch_kind kind;
	bool direct;
};

/* Decodes the @size bytes of one instruction; false if it is no branch. */
bool branch__decode(struct branch *branch, uint64_t address, const uint8_t *code, size_t size);
/* The same, for an instruction that enters the kernel. */
bool branch__decode_syscall(struct branch *branch, uint64_t address, const uint8_t *code,
			    size_t size);
/* Whether a conditional jump right after this instruction may run as one with it. */
bool branch__fuses_with(const uint8_t *code, size_t size);

#endif /* EMULATOR_BRANCH_H */
