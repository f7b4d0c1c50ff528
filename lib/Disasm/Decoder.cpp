//===- Decoder.cpp - Choosing the architecture ----------------------------===//

#include "Machine.h"

namespace zbrs {

Decoder::Decoder(Architecture Arch)
    : Target(Arch == Architecture::AArch64 ? makeAArch64Machine()
                                           : makeX86Machine()) {}
Decoder::~Decoder() = default;

std::optional<Instruction> Decoder::decode(Bytes Code, uint64_t Address) const {
  return Target->decode(Code, Address);
}

std::optional<Instruction> Decoder::decodeInFull(Bytes Code, uint64_t Address,
                                                 llvm::MCInst &Full) const {
  return Target->decodeInFull(Code, Address, Full);
}

Spelling Decoder::spell(llvm::MCInst &Full, const Instruction &Inst,
                        JumpRole Role) const {
  return Target->spell(Full, Inst, Role);
}

void Decoder::guessReferences(Bytes Code, uint64_t Address, bool WantsNear,
                              std::vector<uint64_t> &Targets) const {
  Target->guessReferences(Code, Address, WantsNear, Targets);
}

JumpSource Decoder::traceJump(Bytes Code,
                              std::span<const Instruction> Leading) const {
  return Target->traceJump(Code, Leading);
}

} // namespace zbrs
