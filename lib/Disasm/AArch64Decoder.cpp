//===- AArch64Decoder.cpp - Decoding AArch64 ------------------------------===//

#include "Machine.h"

#include "llvm/MC/MCAsmInfo.h"
#include "llvm/MC/MCContext.h"
#include "llvm/MC/MCDisassembler/MCDisassembler.h"
#include "llvm/MC/MCInst.h"
#include "llvm/MC/MCInstrInfo.h"
#include "llvm/MC/MCRegisterInfo.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/MCTargetOptions.h"
#include "llvm/MC/TargetRegistry.h"

#include <vector>

// NOLINTBEGIN(readability-identifier-naming)
extern "C" void LLVMInitializeAArch64TargetInfo();
extern "C" void LLVMInitializeAArch64TargetMC();
extern "C" void LLVMInitializeAArch64Disassembler();
// NOLINTEND(readability-identifier-naming)

using namespace llvm;

namespace zbrs {
namespace {

TargetTriple aarch64Triple() {
  return TargetTriple("aarch64-unknown-linux-gnu");
}

const Target &aarch64Target() {
  static const Target *const Found = [] {
    LLVMInitializeAArch64TargetInfo();
    LLVMInitializeAArch64TargetMC();
    LLVMInitializeAArch64Disassembler();
    std::string Unused;
    return TargetRegistry::lookupTarget(aarch64Triple(), Unused);
  }();
  return *Found;
}

struct AArch64Opcode {
  AArch64Opcode(const MCInstrDesc &Desc, StringRef Name) {
    // The operand of adrp names a page, which is no reference by itself.
    for (auto [Index, Operand] : enumerate(Desc.operands()))
      if (Operand.OperandType == MCOI::OPERAND_PCREL && Name != "ADRP")
        Relative = Index;
    if (Name == "ADR") {
      Relative = 1;
      Scale = 1;
    }
    if (Desc.isReturn())
      Kind = Flow::Return;
    else if (Desc.isCall())
      Kind = Relative ? Flow::Call : Flow::IndirectCall;
    else if (Desc.isIndirectBranch())
      Kind = Flow::IndirectJump;
    else if (Desc.isBranch() && Relative)
      Kind = Desc.isBarrier() ? Flow::Jump : Flow::Conditional;
    else if (Desc.isTrap())
      Kind = Flow::Trap;
  }

  Flow Kind = Flow::Next;
  std::optional<uint8_t> Relative; ///< The index of the PC-relative operand.
  uint8_t Scale = 4;               ///< Its unit, in bytes.
};

/// The constant tables, which all decoders share.
struct AArch64Tables {
  AArch64Tables() {
    for (unsigned Number = 0; Number < Instructions->getNumOpcodes(); ++Number)
      Opcodes.emplace_back(Instructions->get(Number),
                           Instructions->getName(Number));
  }

  static const AArch64Tables &get() {
    static const AArch64Tables Tables;
    return Tables;
  }

  std::unique_ptr<MCRegisterInfo> Registers{
      aarch64Target().createMCRegInfo(aarch64Triple())};
  std::unique_ptr<MCAsmInfo> Syntax{aarch64Target().createMCAsmInfo(
      *Registers, aarch64Triple(), MCTargetOptions())};
  std::unique_ptr<MCSubtargetInfo> Subtarget{
      aarch64Target().createMCSubtargetInfo(aarch64Triple(), "", "+all")};
  std::unique_ptr<MCInstrInfo> Instructions{
      aarch64Target().createMCInstrInfo()};
  std::vector<AArch64Opcode> Opcodes;
};

class AArch64Machine final : public Decoder::Machine {
public:
  std::optional<Instruction> decode(Bytes Code,
                                    uint64_t Address) const override {
    MCInst Inst;
    if (!read(Inst, Code, Address))
      return std::nullopt;
    const AArch64Opcode &Opcode = Tables.Opcodes[Inst.getOpcode()];
    Instruction Result{.Address = Address, .Length = 4, .Kind = Opcode.Kind};
    if (Opcode.Relative)
      Result.Operand =
          Address + Inst.getOperand(*Opcode.Relative).getImm() * Opcode.Scale;
    return Result;
  }

  /// BOLT reads no jump table on AArch64: such a jump has no successors.
  JumpSource traceJump(Bytes, std::span<const Instruction>) const override {
    return {};
  }

private:
  /// As in BOLT, an encoding with an unpredictable result is an instruction.
  bool read(MCInst &Inst, Bytes Code, uint64_t Address) const {
    uint64_t Length = 0;
    return Disassembler->getInstruction(
               Inst, Length, ArrayRef(Code.data(), Code.size()), Address,
               nulls()) != MCDisassembler::Fail;
  }

  const AArch64Tables &Tables = AArch64Tables::get();
  MCContext Context{aarch64Triple(), Tables.Syntax.get(),
                    Tables.Registers.get(), Tables.Subtarget.get()};
  std::unique_ptr<MCDisassembler> Disassembler{
      aarch64Target().createMCDisassembler(*Tables.Subtarget, Context)};
};

} // namespace

std::unique_ptr<Decoder::Machine> makeAArch64Machine() {
  return std::make_unique<AArch64Machine>();
}

} // namespace zbrs
