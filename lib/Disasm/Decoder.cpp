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
  return Target->decode(Code, Address);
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

bool Decoder::Backend::decodeRun(Bytes Code, uint64_t Address, size_t Size,
                                 std::vector<Instruction> &Found,
                                 std::vector<llvm::MCInst> *FullForms) const {
  for (size_t At = 0; At < Size; At += Found.back().Length) {
    auto Inst = FullForms ? decodeInFull(Code.subspan(At), Address + At,
                                         FullForms->emplace_back())
                          : decode(Code.subspan(At), Address + At);
    if (!Inst)
      return false;
    Found.push_back(*Inst);
  }
  return true;
}

Spelling Decoder::spell(llvm::MCInst &Full, const Instruction &Inst,
                        JumpRole Role) const {
  return Target->spell(Full, Inst, Role);
}

std::string Decoder::print(const llvm::MCInst &Full,
                           const Instruction &Inst) const {
  std::string Printed;
  llvm::raw_string_ostream OS(Printed);
  Target->print(Full, Inst.Address, OS);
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
