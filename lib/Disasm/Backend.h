//===- Backend.h - What a decoder needs of an architecture ----------------===//

#ifndef ZBRS_LIB_DISASM_BACKEND_H
#define ZBRS_LIB_DISASM_BACKEND_H

#include "zbrs/Disasm/Decoder.h"

#include "llvm/TargetParser/Triple.h"

namespace zbrs {

/// Where LLVM 22 takes a triple, LLVM 19 often takes its text.
struct TargetTriple : llvm::Triple {
  explicit TargetTriple(const char *Text) : Triple(Text) {}
  operator llvm::StringRef() const { return str(); }
};

/// Decoder documents each method.
class Decoder::Backend {
public:
  virtual ~Backend() = default;

  virtual std::optional<Instruction> decode(Bytes Code,
                                            uint64_t Address) const = 0;
  virtual std::optional<Instruction> decodeInFull(Bytes Code, uint64_t Address,
                                                  llvm::MCInst &Full) const = 0;
  virtual bool decodeRun(Bytes Code, uint64_t Address, size_t Size,
                         std::vector<Instruction> &Found,
                         std::vector<llvm::MCInst> *FullForms) const;
  virtual Spelling spell(llvm::MCInst &Full, const Instruction &Inst,
                         JumpRole Role) const = 0;
  virtual void print(const llvm::MCInst &Full, uint64_t Address,
                     llvm::raw_ostream &OS) const = 0;
  virtual void guessReferences(Bytes Code, uint64_t Address, bool WantsNear,
                               std::vector<uint64_t> &Targets) const = 0;
  virtual JumpSource traceJump(Bytes Code,
                               std::span<const Instruction> Leading) const = 0;
  virtual DataFlow dataFlowOf(const llvm::MCInst &Full,
                              const Instruction &Inst) const = 0;
  virtual CallRole callRoleOf(Storage Place) const = 0;
};

std::unique_ptr<Decoder::Backend> makeX86Machine();
std::unique_ptr<Decoder::Backend> makeAArch64Machine();

} // namespace zbrs

#endif // ZBRS_LIB_DISASM_BACKEND_H
