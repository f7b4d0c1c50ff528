//===- X86Spelling.cpp - x86-64 instructions in BOLT's hashes -------------===//

#include "X86.h"

using namespace llvm;

namespace zbrs {

Spelling X86Machine::spell(MCInst &Full, const Instruction &Inst,
                           JumpRole Role) const {
  if (Role == JumpRole::Nop) {
    Full.clear();
    return {"NOOP"};
  }
  bool Leaves = Role == JumpRole::TailCall;
  if (Inst.Kind == TransferKind::Jump)
    return Leaves ? Spelling{"JMP_4", "jmp", 0} : Spelling();

  StringRef Name = Tables.Opcodes[Full.getOpcode()].Name;
  if (Inst.Kind == TransferKind::Conditional)
    return {Name.starts_with("JCC_") ? "JCC_1" : Name, "JMP", 0};
  StringRef Mnemonic =
      Name.starts_with("NOOP") ? StringRef() : Spellings.of(Full.getOpcode());
  // BOLT marks an indirect tail call by giving it the 32-bit opcode.
  if (Leaves && (Name == "JMP64r" || Name == "JMP64m")) {
    Name = Name == "JMP64r" ? "JMP32r" : "JMP32m";
    Mnemonic = "jmpl*";
  }

  if (Inst.Kind == TransferKind::Call)
    return {Name, Mnemonic, 0};
  if (std::optional<unsigned> First =
          Inst.Operand ? findRelativeMemory(Full) : std::nullopt)
    return {Name, Mnemonic, *First + X86Memory::DisplacementOperand};
  return {Name, Mnemonic};
}

} // namespace zbrs
