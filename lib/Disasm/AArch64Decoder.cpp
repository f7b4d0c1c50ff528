//===- AArch64Decoder.cpp - Decoding AArch64 ------------------------------===//

#include "Backend.h"

#include "llvm/Support/Endian.h"

#include <functional>
#include <vector>

// NOLINTBEGIN(readability-identifier-naming)
extern "C" void LLVMInitializeAArch64TargetInfo();
extern "C" void LLVMInitializeAArch64TargetMC();
extern "C" void LLVMInitializeAArch64Disassembler();
// NOLINTEND(readability-identifier-naming)

using namespace llvm;

namespace zbrs {
namespace {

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
      Kind = TransferKind::Return;
    else if (Desc.isCall())
      Kind = Relative ? TransferKind::Call : TransferKind::IndirectCall;
    else if (Desc.isIndirectBranch())
      Kind = TransferKind::IndirectJump;
    else if (Desc.isBranch() && Relative)
      Kind = Desc.isBarrier() ? TransferKind::Jump : TransferKind::Conditional;
    else if (Desc.isTrap())
      Kind = TransferKind::Trap;
  }

  TransferKind Kind = TransferKind::Next;
  std::optional<uint8_t> Relative; ///< The index of the PC-relative operand.
  uint8_t Scale = 4;               ///< Its unit, in bytes.
};

struct AArch64Tables : MCTables {
  AArch64Tables()
      : MCTables({LLVMInitializeAArch64TargetInfo,
                  LLVMInitializeAArch64TargetMC,
                  LLVMInitializeAArch64Disassembler},
                 "aarch64-unknown-linux-gnu", "+all") {
    for (unsigned Number = 0; Number < Instructions->getNumOpcodes(); ++Number)
      Opcodes.emplace_back(Instructions->get(Number),
                           Instructions->getName(Number));
  }

  static const AArch64Tables &get() {
    static const AArch64Tables Tables;
    return Tables;
  }

  std::vector<AArch64Opcode> Opcodes;
};

class AArch64Machine final : public Decoder::Backend {
public:
  AArch64Machine() : Backend(AArch64Tables::get()) {}

  std::optional<Instruction> decodeInFull(Bytes Code, uint64_t Address,
                                          MCInst &Full) const override;
  Spelling spell(MCInst &Full, const Instruction &Inst,
                 JumpRole Role) const override;
  void guessReferences(Bytes Code, uint64_t Address, bool WantsNear,
                       std::vector<uint64_t> &Targets) const override;

  /// BOLT reads no jump table on AArch64: such a jump has no successors.
  JumpSource traceJump(Bytes, std::span<const Instruction>) const override {
    return {};
  }

  DataFlow dataFlowOf(const MCInst &Full,
                      const Instruction &Inst) const override;
  CallRole callRoleOf(Storage Place) const override;

private:
  const AArch64Tables &Tables = AArch64Tables::get();
};

std::optional<Instruction>
AArch64Machine::decodeInFull(Bytes Code, uint64_t Address, MCInst &Full) const {
  // As in BOLT, an encoding with an unpredictable result is an instruction.
  uint64_t Length = 0;
  if (Disassembler->getInstruction(Full, Length,
                                   ArrayRef(Code.data(), Code.size()), Address,
                                   nulls()) == MCDisassembler::Fail)
    return std::nullopt;
  const AArch64Opcode &Opcode = Tables.Opcodes[Full.getOpcode()];
  Instruction Result{.Address = Address, .Length = 4, .Kind = Opcode.Kind};
  if (Opcode.Relative)
    Result.Operand =
        Address + Full.getOperand(*Opcode.Relative).getImm() * Opcode.Scale;
  return Result;
}

Spelling AArch64Machine::spell(MCInst &Full, const Instruction &Inst,
                               JumpRole Role) const {
  if (Role == JumpRole::Nop) {
    static constexpr uint8_t Nop[] = {0x1f, 0x20, 0x03, 0xd5};
    Full.clear();
    decodeInFull(Nop, Inst.Address, Full);
  } else if (Inst.Kind == TransferKind::Jump && Role != JumpRole::TailCall) {
    return {};
  }

  unsigned Number = Full.getOpcode();
  Spelling Result{Tables.Instructions->getName(Number)};
  // LLVM 19 knows a nop as the hint numbered zero.
  if (Result.Opcode == "NOP" ||
      (Result.Opcode == "HINT" && !Full.getOperand(0).getImm()))
    return Result;
  Result.Mnemonic =
      Inst.Kind == TransferKind::Conditional ? "JMP" : Spellings.of(Number);
  // LLVM's numbers for the whole of an address, its page, and its low 12 bits.
  constexpr unsigned Whole = 0x1, Page = 0x11, Low12 = 0x121;
  Result.AddressOperand = Tables.Opcodes[Number].Relative;
  if (Result.Opcode == "ADR") {
    Result.Specifier = Whole;
  } else if (!Result.AddressOperand) {
    Result.RelocatableOperand =
        find_if(Full, std::mem_fn(&MCOperand::isImm)) - Full.begin();
    Result.Specifier = Result.Opcode == "ADRP" ? Page : Low12;
  }
  return Result;
}

DataFlow AArch64Machine::dataFlowOf(const MCInst &Full,
                                    const Instruction &Inst) const {
  using enum DataFlow::Operation;
  const MCInstrDesc &Desc = Tables.Instructions->get(Full.getOpcode());
  StringRef Name = Tables.Instructions->getName(Full.getOpcode());
  DataFlow Effect = Tables.readOperands(Full);
  if (Desc.mayLoad() && !Desc.mayStore()) {
    Effect.Kind = Copy;
    Effect.Address = std::exchange(Effect.Inputs, {Storage::Loaded});
    Effect.Address.push_back(Storage::Displacement);
  } else if (Name == "ADR") {
    Effect.Kind = Copy;
    Effect.Inputs = {Storage::Displacement};
  } else if (Name == "ORRXrs" || Name == "CSELXr" || Name == "ADDXri") {
    Effect.Kind = Copy;
  } else if (Name.starts_with("ADDXr")) {
    Effect.Kind = Add;
  } else if (Name.starts_with("SUBXr")) {
    Effect.Kind = Subtract;
  } else if (Name.starts_with("SUBSXr") || Name == "CCMPXr") {
    Effect.Kind = Compare;
  }
  // The codes of "eq" and "ne" are 0 and 1.
  if (Name == "Bcc" || Name.starts_with("CS") || Name.starts_with("CCM"))
    Effect.TestsOrder =
        Full.getOperand(Inst.Kind == TransferKind::Next ? 3 : 0).getImm() > 1;
  return Effect;
}

CallRole AArch64Machine::callRoleOf(Storage Place) const {
  StringRef Name = Tables.registerName(Place);
  unsigned Number;
  if (!Name.consume_front("X") || Name.getAsInteger(10, Number))
    return CallRole::Clobbered;
  if (Number < 8)
    return Number < 2 ? CallRole::LeadingArgument : CallRole::LaterArgument;
  return Number >= 19 ? CallRole::Preserved : CallRole::Clobbered;
}

/// Returns the distance in a branch or an adr, else zero. The encodings are
/// from chapter C6 of the Arm Architecture Reference Manual.
int64_t distanceInA64(uint32_t Word) {
  if ((Word & 0x7c000000) == 0x14000000) // b, bl
    return SignExtend64<26>(Word) * 4;
  if ((Word & 0xff000000) == 0x54000000 || // b.cond
      (Word & 0x7e000000) == 0x34000000)   // cbz, cbnz
    return SignExtend64<19>(Word >> 5) * 4;
  if ((Word & 0x7e000000) == 0x36000000) // tbz, tbnz
    return SignExtend64<14>(Word >> 5) * 4;
  if ((Word & 0x9f000000) == 0x10000000) // adr
    return SignExtend64<19>(Word >> 5) * 4 + (Word >> 29 & 3);
  return 0;
}

void AArch64Machine::guessReferences(Bytes Code, uint64_t Address, bool,
                                     std::vector<uint64_t> &Targets) const {
  for (size_t At = 0; At + 4 <= Code.size(); At += 4)
    if (uint64_t Offset =
            At + distanceInA64(support::endian::read32le(&Code[At]));
        Offset >= Code.size())
      Targets.push_back(Address + Offset);
}

} // namespace

std::unique_ptr<Decoder::Backend> makeAArch64Machine() {
  return std::make_unique<AArch64Machine>();
}

} // namespace zbrs
