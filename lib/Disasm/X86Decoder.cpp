//===- X86Decoder.cpp - Decoding x86-64 -----------------------------------===//

#include "X86.h"

#include "llvm/Support/raw_ostream.h"

// NOLINTBEGIN(readability-identifier-naming)
extern "C" void LLVMInitializeX86TargetInfo();
extern "C" void LLVMInitializeX86TargetMC();
extern "C" void LLVMInitializeX86Disassembler();
// NOLINTEND(readability-identifier-naming)

using namespace llvm;

namespace zbrs {
namespace {

TransferKind flowOf(const MCInstrDesc &Desc, StringRef Name) {
  bool HasTarget = Desc.getNumOperands() &&
                   Desc.operands()[0].OperandType == MCOI::OPERAND_PCREL;
  if (Desc.isReturn())
    return TransferKind::Return;
  if (Desc.isCall())
    return HasTarget ? TransferKind::Call : TransferKind::IndirectCall;
  if (Desc.isIndirectBranch())
    return TransferKind::IndirectJump;
  if (Desc.isBranch() && HasTarget)
    return Desc.isBarrier() ? TransferKind::Jump : TransferKind::Conditional;
  if (Name == "TRAP" || Name == "HLT" || Name.starts_with("UD1"))
    return TransferKind::Trap;
  return TransferKind::Next;
}

bool isEpilogue(StringRef Name) {
  return Name.starts_with("LEAVE") ||
         (Name.starts_with("POP") && !Name.starts_with("POPCNT"));
}

} // namespace

X86Tables::X86Tables()
    : MCTables({LLVMInitializeX86TargetInfo, LLVMInitializeX86TargetMC,
                LLVMInitializeX86Disassembler},
               "x86_64-unknown-linux-gnu", ""),
      Rip(Registers->getProgramCounter()) {
  for (unsigned Number = 0; Number < Instructions->getNumOpcodes(); ++Number) {
    StringRef Name = Instructions->getName(Number);
    Opcodes.push_back(
        {Name, flowOf(Instructions->get(Number), Name), isEpilogue(Name)});
  }
}

const X86Tables &X86Tables::get() {
  static const X86Tables Tables;
  return Tables;
}

uint64_t X86Machine::decode(MCInst &Inst, Bytes Code, uint64_t Address) const {
  // The processor refuses longer ones, however many prefixes they have.
  constexpr size_t MaxLength = 15;
  ArrayRef Window(Code.data(), std::min(Code.size(), MaxLength));
  uint64_t Length = 0;
  auto Status =
      Disassembler->getInstruction(Inst, Length, Window, Address, nulls());
  return Status == MCDisassembler::Success ? Length : 0;
}

std::unique_ptr<Decoder::Backend> makeX86Machine() {
  return std::make_unique<X86Machine>();
}

std::optional<unsigned>
X86Machine::findRelativeMemory(const MCInst &Inst) const {
  // RIP can only be the base, the first of a memory reference's five operands.
  for (unsigned First = 0; First + 5 <= Inst.getNumOperands(); ++First)
    if (const MCOperand &Base = Inst.getOperand(First);
        Base.isReg() && Base.getReg() == Tables.Rip)
      return First;
  return std::nullopt;
}

std::optional<Instruction>
X86Machine::decodeInFull(Bytes Code, uint64_t Address, MCInst &Full) const {
  uint64_t Length = decode(Full, Code, Address);
  if (!Length)
    return std::nullopt;
  auto [Name, Kind, IsEpilogue] = Tables.Opcodes[Full.getOpcode()];
  uint64_t Operand = 0;
  if (isDirect(Kind))
    Operand = Address + Length + Full.getOperand(0).getImm();
  else if (std::optional<unsigned> First = findRelativeMemory(Full))
    Operand = Address + Length + X86Memory(Full, *First).Displacement;
  return Instruction{Address, Operand, uint8_t(Length), Kind, IsEpilogue};
}

} // namespace zbrs
