//===- Backend.cpp - What the architectures share -------------------------===//

#include "Backend.h"

#include "llvm/MC/MCTargetOptions.h"
#include "llvm/MC/TargetRegistry.h"

namespace zbrs {

MCTables::MCTables(std::initializer_list<void (*)()> Initializers,
                   const char *TripleName, llvm::StringRef Features)
    : Triple(TripleName) {
  for (auto *Initialize : Initializers)
    Initialize();
  std::string Unused;
  Target = llvm::TargetRegistry::lookupTarget(Triple, Unused);
  Registers.reset(Target->createMCRegInfo(Triple));
  Syntax.reset(
      Target->createMCAsmInfo(*Registers, Triple, llvm::MCTargetOptions()));
  Subtarget.reset(Target->createMCSubtargetInfo(Triple, "", Features));
  Instructions.reset(Target->createMCInstrInfo());
  Printer.reset(Target->createMCInstPrinter(
      Triple, /*SyntaxVariant=*/0, *Syntax, *Instructions, *Registers));
}

Decoder::Backend::Backend(const MCTables &MC)
    : MC(MC), Context(MC.Triple, MC.Syntax.get(), MC.Registers.get(),
                      MC.Subtarget.get()),
      Disassembler(MC.Target->createMCDisassembler(*MC.Subtarget, Context)) {}

bool Decoder::Backend::decodeRun(Bytes Code, uint64_t Address, size_t Size,
                                 std::vector<Instruction> &Found,
                                 std::vector<llvm::MCInst> *FullForms) const {
  for (size_t At = 0; At < Size; At += Found.back().Length) {
    llvm::MCInst Unused;
    auto Inst = decodeInFull(Code.subspan(At), Address + At,
                             FullForms ? FullForms->emplace_back() : Unused);
    if (!Inst)
      return false;
    Found.push_back(*Inst);
  }
  return true;
}

} // namespace zbrs
