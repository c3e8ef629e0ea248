// SPDX-License-Identifier: GPL-2.0-only
#include <Zydis/Zydis.h>

#include "binary/arch.h"

#define PREFIX_LOCK 0xf0
#define MODRM_NO_DISP 0
#define MODRM_SIB 4
#define MODRM_DISP32 5

static enum insn_kind kind_of(const ZydisDecodedInstruction *x86)
{
	bool direct = x86->raw.imm[0].is_relative;

	switch (x86->mnemonic) {
	case ZYDIS_MNEMONIC_JMP:
		return direct ? INSN_JUMP : INSN_INDIRECT_JUMP;
	case ZYDIS_MNEMONIC_CALL:
		return direct ? INSN_CALL : INSN_INDIRECT_CALL;
	case ZYDIS_MNEMONIC_RET:
	case ZYDIS_MNEMONIC_IRETQ:
		return INSN_RETURN;
	case ZYDIS_MNEMONIC_SYSCALL:
	case ZYDIS_MNEMONIC_SYSENTER:
	case ZYDIS_MNEMONIC_INT:
		return INSN_SYSCALL;
	default:
		return direct ? INSN_COND_JUMP : INSN_PLAIN;
	}
}

/* What Zen 3 and later fuse. */
static bool may_fuse(const ZydisDecodedInstruction *x86)
{
	switch (x86->mnemonic) {
	case ZYDIS_MNEMONIC_CMP:
	case ZYDIS_MNEMONIC_TEST:
	case ZYDIS_MNEMONIC_ADD:
	case ZYDIS_MNEMONIC_SUB:
	case ZYDIS_MNEMONIC_INC:
	case ZYDIS_MNEMONIC_DEC:
	case ZYDIS_MNEMONIC_AND:
	case ZYDIS_MNEMONIC_OR:
	case ZYDIS_MNEMONIC_XOR:
		return true;
	default:
		return false;
	}
}

/* The ways in which compilers name jump tables, labels and GOT slots. */
static u64 address_named_by(const ZydisDecodedInstruction *x86, u64 next)
{
	if (x86->raw.imm[0].is_relative)
		return next + x86->raw.imm[0].value.s;

	if (x86->raw.disp.size == 32 && x86->raw.modrm.mod == MODRM_NO_DISP) {
		if (x86->raw.modrm.rm == MODRM_DISP32)
			return next + x86->raw.disp.value;
		if (x86->raw.modrm.rm == MODRM_SIB)
			return x86->raw.disp.value;
	}
	return 0;
}

static void x86_decode(struct insn *insn, struct cursor bytes, u64 address)
{
	ZydisDecodedInstruction x86;
	struct cursor peek = bytes;
	ZydisDecoder decoder;

	/* As in LLVM, it stands alone. Old C libraries jump over it when there is one thread. */
	if (cursor__u8(&peek) == PREFIX_LOCK) {
		*insn = (struct insn){ .kind = INSN_PLAIN, .size = 1 };
		return;
	}

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MINIMAL, ZYAN_TRUE);
	if (ZYAN_FAILED(
		    ZydisDecoderDecodeInstruction(&decoder, NULL, bytes.pos, bytes.left, &x86))) {
		*insn = (struct insn){ .kind = INSN_INVALID, .size = 1 };
		return;
	}
	insn->kind = kind_of(&x86);
	insn->may_fuse = may_fuse(&x86);
	insn->size = x86.length;
	insn->target = address_named_by(&x86, address + x86.length);
}

const struct arch arch_x86_64 = {
	.decode = x86_decode,
	.relative_reloc = R_X86_64_RELATIVE,
	.ifunc_reloc = R_X86_64_IRELATIVE,
};
