//===- Backend.h - What a decoder needs of an architecture ----------------===//

#ifndef ZBRS_LIB_DISASM_BACKEND_H
#define ZBRS_LIB_DISASM_BACKEND_H

#include "Mnemonics.h"
#include "zbrs/Disasm/Decoder.h"

#include "llvm/MC/MCAsmInfo.h"
#include "llvm/MC/MCContext.h"
#include "llvm/MC/MCDisassembler/MCDisassembler.h"
#include "llvm/MC/MCInstrInfo.h"
#include "llvm/MC/MCRegisterInfo.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/TargetParser/Triple.h"

namespace llvm {
class Target;
} // namespace llvm

namespace zbrs {

/// Where LLVM 22 takes a triple, LLVM 19 often takes its text.
struct TargetTriple : llvm::Triple {
  explicit TargetTriple(const char *Text) : Triple(Text) {}
  operator llvm::StringRef() const { return str(); }
};

/// LLVM's constant tables for one target, which all its decoders share.
struct MCTables {
  /// \p Initializers register the target with LLVM.
  MCTables(std::initializer_list<void (*)()> Initializers,
           const char *TripleName, llvm::StringRef Features);

  /// Returns the widest register that \p Number is part of.
  Storage wholeRegister(unsigned Number) const;

  /// Returns "" unless \p Place is a register.
  llvm::StringRef registerName(Storage Place) const;

  /// Fills in what is read and written, but for the operands that LLVM marks as
  /// parts of an address.
  DataFlow readOperands(const llvm::MCInst &Full) const;

  TargetTriple Triple;
  const llvm::Target *Target;
  std::unique_ptr<llvm::MCRegisterInfo> Registers;
  std::unique_ptr<llvm::MCAsmInfo> Syntax;
  std::unique_ptr<llvm::MCSubtargetInfo> Subtarget;
  std::unique_ptr<llvm::MCInstrInfo> Instructions;
  std::unique_ptr<llvm::MCInstPrinter> Printer;
};

/// Decoder documents each method.
class Decoder::Backend {
public:
  explicit Backend(const MCTables &MC);
  virtual ~Backend() = default;
  virtual std::optional<Instruction> decodeInFull(Bytes Code, uint64_t Address,
                                                  llvm::MCInst &Full) const = 0;
  virtual bool decodeRun(Bytes Code, uint64_t Address, size_t Size,
                         std::vector<Instruction> &Found,
                         std::vector<llvm::MCInst> *FullForms) const;
  virtual Spelling spell(llvm::MCInst &Full, const Instruction &Inst,
                         JumpRole Role) const = 0;
  virtual void guessReferences(Bytes Code, uint64_t Address, bool WantsNear,
                               std::vector<uint64_t> &Targets) const = 0;
  virtual JumpSource traceJump(Bytes Code,
                               std::span<const Instruction> Leading) const = 0;
  virtual DataFlow dataFlowOf(const llvm::MCInst &Full,
                              const Instruction &Inst) const = 0;
  virtual CallRole callRoleOf(Storage Place) const = 0;

  const MCTables &MC;
  llvm::MCContext Context;
  std::unique_ptr<llvm::MCDisassembler> Disassembler;
  mutable Mnemonics Spellings{*MC.Printer};
};

std::unique_ptr<Decoder::Backend> makeX86Machine();
std::unique_ptr<Decoder::Backend> makeAArch64Machine();

} // namespace zbrs

#endif // ZBRS_LIB_DISASM_BACKEND_H
