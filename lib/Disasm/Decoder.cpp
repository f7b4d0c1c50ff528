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

JumpSource Decoder::traceJump(Bytes Code,
                              std::span<const Instruction> Leading) const {
  return Target->traceJump(Code, Leading);
}

} // namespace zbrs
