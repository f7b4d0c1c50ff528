//===- X86.h - LLVM MC, set up for x86-64 ---------------------------------===//
//
// LLVM installs no header with its opcode or register numbers, so they are
// found by name.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_DISASM_X86_H
#define ZBRS_LIB_DISASM_X86_H

#include "Backend.h"

#include <vector>

namespace zbrs {

/// The five operands that together name a place in memory.
struct X86Memory {
  static constexpr unsigned DisplacementOperand = 3;

  unsigned Base;
  int64_t Scale;
  unsigned Index;
  int64_t Displacement;
  unsigned Segment;

  /// Reads them from operand \p First on.
  X86Memory(const llvm::MCInst &Inst, unsigned First)
      : Base(Inst.getOperand(First).getReg()),
        Scale(Inst.getOperand(First + 1).getImm()),
        Index(Inst.getOperand(First + 2).getReg()),
        Displacement(Inst.getOperand(First + DisplacementOperand).getImm()),
        Segment(Inst.getOperand(First + 4).getReg()) {}
};

struct X86Tables : MCTables {
  struct Opcode {
    llvm::StringRef Name;
    TransferKind Kind;
    bool IsEpilogue;
  };

  static const X86Tables &get();

  std::vector<Opcode> Opcodes;
  unsigned Rip = 0;

private:
  X86Tables();
};

struct X86Shape;

/// What holds for all instructions that differ only in their displacement.
struct X86Pattern {
  static constexpr uint8_t NoOperand = UINT8_MAX;

  uint64_t Key = UINT64_MAX; ///< A shape's Head or Stem; none has this one.
  uint32_t Immediate;
  TransferKind Kind;
  bool IsEpilogue;
  bool IsRelative; ///< The displacement counts from the next instruction.
  uint8_t DisplacementOperand;
};

struct X86Machine final : Decoder::Backend {
  X86Machine() : Backend(X86Tables::get()) {}
  std::optional<Instruction> decodeInFull(Bytes Code, uint64_t Address,
                                          llvm::MCInst &Full) const override;
  bool decodeRun(Bytes Code, uint64_t Address, size_t Size,
                 std::vector<Instruction> &Found,
                 std::vector<llvm::MCInst> *FullForms) const override;
  Spelling spell(llvm::MCInst &Full, const Instruction &Inst,
                 JumpRole Role) const override;
  void guessReferences(Bytes Code, uint64_t Address, bool WantsNear,
                       std::vector<uint64_t> &Targets) const override;
  JumpSource traceJump(Bytes Code,
                       std::span<const Instruction> Leading) const override;
  DataFlow dataFlowOf(const llvm::MCInst &Full,
                      const Instruction &Inst) const override;
  CallRole callRoleOf(Storage Place) const override;

  /// Fails unless LLVM agrees that \p Code starts with that shape.
  bool learn(const X86Shape &Shape, Bytes Code, X86Pattern &Pattern,
             llvm::MCInst *Form) const;
  /// These return null for an instruction that follows no pattern.
  const X86Pattern *findPattern(const X86Shape &Shape, Bytes Code) const;
  const X86Pattern *findPattern(const X86Shape &Shape, Bytes Code,
                                std::vector<llvm::MCInst> &FullForms) const;
  /// Returns the length, or zero if \p Code starts with no instruction.
  uint64_t decode(llvm::MCInst &Inst, Bytes Code, uint64_t Address) const;
  /// Returns the first operand of a RIP-relative memory reference.
  std::optional<unsigned> findRelativeMemory(const llvm::MCInst &Inst) const;

  const X86Tables &Tables = X86Tables::get();
  /// Caches, by hash. The first goes by Stem, the second by Head and Immediate.
  mutable std::vector<X86Pattern> Patterns;
  mutable std::vector<X86Pattern> FullPatterns;
  mutable std::vector<llvm::MCInst> Forms; ///< One for each of FullPatterns.
};

} // namespace zbrs

#endif // ZBRS_LIB_DISASM_X86_H
