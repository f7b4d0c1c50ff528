//===- Instruction.cpp - How an x86-64 instruction passes control ---------===//

#include "Instruction.h"

#include <Zydis/Decoder.h>

namespace zbrs {

using Transfer = SteppedInstruction::Transfer;

/// \p Code is the low four bits of the opcode of a Jcc.
static bool conditionHolds(unsigned Code, uint64_t Flags) {
  bool Carry = Flags & ZYDIS_CPUFLAG_CF;
  bool Parity = Flags & ZYDIS_CPUFLAG_PF;
  bool Zero = Flags & ZYDIS_CPUFLAG_ZF;
  bool Sign = Flags & ZYDIS_CPUFLAG_SF;
  bool Overflow = Flags & ZYDIS_CPUFLAG_OF;
  bool Less = Sign != Overflow;
  std::array Holds = {Overflow, Carry,  Zero, Carry || Zero,
                      Sign,     Parity, Less, Less || Zero};
  return Holds[Code / 2] != bool(Code % 2);
}

bool SteppedInstruction::isTaken(const Registers &Regs) const {
  if (Kind != Transfer::Conditional)
    return Kind == Transfer::Direct || Kind == Transfer::Return ||
           Kind == Transfer::Indirect;
  enum { Loopne = 0xe0, Loope, Loop, Jrcxz };
  uint64_t Count = CountsInEcx ? uint32_t(Regs.rcx) : Regs.rcx;
  bool Zero = Regs.eflags & ZYDIS_CPUFLAG_ZF;
  switch (Opcode) {
  case Loopne:
    return Count != 1 && !Zero;
  case Loope:
    return Count != 1 && Zero;
  case Loop:
    return Count != 1;
  case Jrcxz:
    return Count == 0;
  default:
    return conditionHolds(Opcode % 16, Regs.eflags);
  }
}

static Transfer classify(const ZydisDecodedInstruction &Decoded) {
  switch (Decoded.mnemonic) {
  case ZYDIS_MNEMONIC_PUSHF:
  case ZYDIS_MNEMONIC_PUSHFQ:
    return Transfer::PushFlags;
  case ZYDIS_MNEMONIC_SYSCALL:
    return Transfer::SystemCall;
  case ZYDIS_MNEMONIC_INT:
    return Decoded.raw.imm[0].value.u == 0x80 ? Transfer::SystemCall
                                              : Transfer::Opaque;
  case ZYDIS_MNEMONIC_XBEGIN:
  case ZYDIS_MNEMONIC_XEND:
  case ZYDIS_MNEMONIC_XABORT:
    return Transfer::Opaque;
  default:
    break;
  }
  bool IsNear = Decoded.meta.branch_type == ZYDIS_BRANCH_TYPE_SHORT ||
                Decoded.meta.branch_type == ZYDIS_BRANCH_TYPE_NEAR;
  switch (Decoded.meta.category) {
  case ZYDIS_CATEGORY_COND_BR:
    return Transfer::Conditional;
  case ZYDIS_CATEGORY_UNCOND_BR:
  case ZYDIS_CATEGORY_CALL:
    if (!IsNear)
      return Transfer::Opaque;
    return Decoded.raw.imm[0].is_relative ? Transfer::Direct
                                          : Transfer::Indirect;
  case ZYDIS_CATEGORY_RET:
    return IsNear ? Transfer::Return : Transfer::Opaque;
  case ZYDIS_CATEGORY_INTERRUPT:
  case ZYDIS_CATEGORY_SYSCALL:
  case ZYDIS_CATEGORY_SYSRET:
    return Transfer::Opaque;
  default:
    return Transfer::Plain;
  }
}

SteppedInstruction TraceeCodeReader::decode(uint64_t Address) {
  if (Address < WindowStart || Window.empty() ||
      Address - WindowStart + ZYDIS_MAX_INSTRUCTION_LENGTH > Window.size()) {
    WindowStart = Address;
    Window = Memory.read(Address, Buffer);
  }
  Bytes Code = Window.subspan(Address - WindowStart);
  ZydisDecoder Decoder;
  ZydisDecoderInit(&Decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  ZydisDecodedInstruction Decoded;
  if (!ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(
          &Decoder, nullptr, Code.data(), Code.size(), &Decoded)))
    return {.Address = Address};
  return {.Address = Address,
          .Target = Address + Decoded.length + Decoded.raw.imm[0].value.s,
          .Length = Decoded.length,
          .Opcode = Decoded.opcode,
          .CountsInEcx = Decoded.address_width == 32,
          .Kind = classify(Decoded)};
}

} // namespace zbrs
