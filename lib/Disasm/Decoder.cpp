//===- Decoder.cpp - Choosing the architecture ----------------------------===//

#include "Backend.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/raw_ostream.h"

namespace zbrs {

Decoder::Decoder(Architecture Arch)
    : Target(Arch == Architecture::AArch64 ? makeAArch64Machine()
                                           : makeX86Machine()) {}
Decoder::~Decoder() = default;

std::optional<Instruction> Decoder::decode(Bytes Code, uint64_t Address) const {
  llvm::MCInst Full;
  return Target->decodeInFull(Code, Address, Full);
}

std::optional<Instruction> Decoder::decodeInFull(Bytes Code, uint64_t Address,
                                                 llvm::MCInst &Full) const {
  return Target->decodeInFull(Code, Address, Full);
}

bool Decoder::decodeRun(Bytes Code, uint64_t Address, size_t Size,
                        std::vector<Instruction> &Found,
                        std::vector<llvm::MCInst> *FullForms) const {
  return Target->decodeRun(Code, Address, Size, Found, FullForms);
}

Spelling Decoder::spell(llvm::MCInst &Full, const Instruction &Inst,
                        JumpRole Role) const {
  return Target->spell(Full, Inst, Role);
}

std::string Decoder::print(const llvm::MCInst &Full,
                           const Instruction &Inst) const {
  std::string Printed;
  llvm::raw_string_ostream OS(Printed);
  Target->MC.Printer->printInst(&Full, Inst.Address, "", *Target->MC.Subtarget,
                                OS);
  llvm::SmallVector<llvm::StringRef> Words;
  llvm::SplitString(Printed, Words);
  if (isDirect(Inst.Kind))
    Words.pop_back();
  return llvm::join(Words, " ");
}

void Decoder::guessReferences(Bytes Code, uint64_t Address, bool WantsNear,
                              std::vector<uint64_t> &Targets) const {
  Target->guessReferences(Code, Address, WantsNear, Targets);
}

JumpSource Decoder::traceJump(Bytes Code,
                              std::span<const Instruction> Leading) const {
  return Target->traceJump(Code, Leading);
}

DataFlow Decoder::dataFlowOf(const llvm::MCInst &Full,
                             const Instruction &Inst) const {
  return Target->dataFlowOf(Full, Inst);
}

CallRole Decoder::callRoleOf(Storage Place) const {
  return Target->callRoleOf(Place);
}

} // namespace zbrs
