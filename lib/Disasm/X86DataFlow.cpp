//===- X86DataFlow.cpp - What x86-64 does to a pointer --------------------===//

#include "X86.h"

#include "llvm/ADT/StringSwitch.h"

using namespace llvm;

namespace zbrs {

static DataFlow::Operation operationOf(StringRef Name, const MCInst &Full) {
  using enum DataFlow::Operation;
  if (Name.starts_with("TEST") && Name.contains('i') &&
      std::prev(Full.end())->getImm() == 1)
    return TestLowBit;
  return StringSwitch<DataFlow::Operation>(Name)
      .StartsWith("MOV64", Copy)
      .StartsWith("MOV32r", Copy)
      .StartsWith("CMOV64", Copy)
      .StartsWith("INC64r", Copy)
      .StartsWith("ADD64r", Add)
      .StartsWith("ADD64i", Add)
      .StartsWith("LEA", Add)
      .StartsWith("SUB64", Subtract)
      .StartsWith("SUB32", Subtract)
      .StartsWith("NEG64", Subtract)
      .StartsWith("CMP64", Compare)
      .Default(Other);
}

/// Returns the first of the five operands of a memory reference.
static std::optional<unsigned> findMemory(const MCInstrDesc &Desc,
                                          StringRef Name) {
  if (Name.starts_with("LEA") && Desc.getNumOperands() == 6)
    return 1;
  auto IsMemory = [](const MCOperandInfo &Info) {
    return Info.OperandType == MCOI::OPERAND_MEMORY;
  };
  if (count_if(Desc.operands(), IsMemory) != 5)
    return std::nullopt;
  return find_if(Desc.operands(), IsMemory) - Desc.operands().begin();
}

/// Names the memory of an operand that has no index.
static Storage variableAt(const X86Memory &Memory, const Instruction &Inst) {
  uint32_t Offset = Inst.Operand ? Inst.Operand : Memory.Displacement;
  return Storage(uint64_t(Memory.Base + 1) << 32 | Offset);
}

DataFlow X86Machine::dataFlowOf(const MCInst &Full,
                                const Instruction &Inst) const {
  const MCInstrDesc &Desc = Tables.Instructions->get(Full.getOpcode());
  StringRef Name = Tables.Opcodes[Full.getOpcode()].Name;
  DataFlow Effect = Tables.readOperands(Full);
  Effect.Kind = operationOf(Name, Full);
  Effect.AddsConstant = Name.starts_with("INC64r") || Name.starts_with("LEA") ||
                        Name.starts_with("ADD64ri");
  // The short forms for the accumulator do not name it.
  if (Name.ends_with("64i32"))
    Effect.Inputs.push_back(Effect.Result = Effect.Overwritten.front());
  // The codes of "e" and "ne" are 4 and 5.
  if (Name.starts_with("JCC") || Name.starts_with("SETCC") ||
      Name.starts_with("CMOV"))
    if (const MCOperand &Code = *std::prev(Full.end()); Code.isImm())
      Effect.TestsOrder = Code.getImm() / 2 != 2;

  std::optional<unsigned> First = findMemory(Desc, Name);
  if (!First)
    return Effect;
  X86Memory Memory(Full, *First);
  Effect.Displacement = Memory.Displacement;
  SmallVector<Storage, 4> Terms{Storage::Displacement};
  for (unsigned Number : {Memory.Base, Memory.Index})
    if (Number && Number != Tables.Rip)
      Terms.push_back(Tables.wholeRegister(Number));
  if (Name.starts_with("LEA")) {
    Effect.Inputs = Terms;
  } else if (Desc.mayLoad() && !Name.starts_with("PREFETCH")) {
    Effect.Address = Terms;
    Effect.Inputs.push_back(Storage::Loaded);
    if (!Memory.Index)
      Effect.Inputs.push_back(variableAt(Memory, Inst));
  } else if (Desc.mayStore() && !Memory.Index) {
    Effect.Overwritten.push_back(Effect.Result = variableAt(Memory, Inst));
  }
  return Effect;
}

CallRole X86Machine::callRoleOf(Storage Place) const {
  StringRef Name = Tables.registerName(Place);
  if (Name == "RDI" || Name == "RSI")
    return CallRole::LeadingArgument;
  if (is_contained({"RDX", "RCX", "R8", "R9"}, Name))
    return CallRole::LaterArgument;
  if (is_contained({"RBX", "RBP", "R12", "R13", "R14", "R15"}, Name))
    return CallRole::Preserved;
  return CallRole::Clobbered;
}

} // namespace zbrs
