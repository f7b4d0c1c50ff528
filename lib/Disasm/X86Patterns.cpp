//===- X86Patterns.cpp - Decoding each x86-64 pattern once ----------------===//

#include "X86.h"
#include "X86Shape.h"

using namespace llvm;

namespace zbrs {
namespace {

constexpr unsigned SlotBits = 14;

X86Shape shapeOf(Bytes Code) {
  if (Code.size() >= X86Shape::Window) [[likely]]
    return X86Shape::of(Code.data());
  std::array<uint8_t, X86Shape::Window> Padded{};
  std::ranges::copy(Code, Padded.begin());
  X86Shape Shape = X86Shape::of(Padded.data());
  if (Shape.Length > Code.size())
    Shape.Length = 0;
  return Shape;
}

size_t slotOf(uint64_t Key) {
  return Key * 0x9e3779b97f4a7c15 >> (64 - SlotBits);
}

std::optional<unsigned> findDisplacement(const MCInst &Full, Flow Kind) {
  if (isDirect(Kind))
    return 0;
  // Only a scale is an immediate between two registers.
  for (unsigned First = 0; First + 5 <= Full.getNumOperands(); ++First)
    if (Full.getOperand(First).isReg() && Full.getOperand(First + 1).isImm() &&
        Full.getOperand(First + 2).isReg())
      return First + X86Memory::DisplacementOperand;
  return std::nullopt;
}

Instruction instantiate(const X86Pattern &Pattern, const X86Shape &Shape,
                        uint64_t Address) {
  uint64_t Operand = Address + Shape.Length + Shape.Displacement;
  return {Address, Operand * Pattern.IsRelative, uint8_t(Shape.Length),
          Pattern.Kind, Pattern.IsEpilogue};
}

} // namespace

std::optional<X86Pattern> X86Machine::learn(const X86Shape &Shape, Bytes Code,
                                            MCInst &Full) const {
  if (decode(Full, Code, /*Address=*/0) != Shape.Length)
    return std::nullopt;
  const X86Tables::Opcode &Opcode = Tables.Opcodes[Full.getOpcode()];
  std::optional<unsigned> Operand = findDisplacement(Full, Opcode.Kind);
  if (Shape.DisplacementSize && !Operand)
    return std::nullopt;
  return X86Pattern{Shape.Head,
                    Shape.Immediate,
                    Opcode.Kind,
                    Opcode.IsEpilogue,
                    isDirect(Opcode.Kind) || findRelativeMemory(Full),
                    Shape.DisplacementSize ? uint8_t(*Operand)
                                           : X86Pattern::NoOperand};
}

std::optional<Instruction> X86Machine::decode(Bytes Code,
                                              uint64_t Address) const {
  if (X86Shape Shape = shapeOf(Code); Shape.Length) {
    if (Patterns.empty())
      Patterns.resize(1 << SlotBits);
    X86Pattern &Known = Patterns[slotOf(Shape.Head)];
    if (Known.Head != Shape.Head) [[unlikely]] {
      MCInst Full;
      Known = learn(Shape, Code, Full).value_or(Known);
    }
    if (Known.Head == Shape.Head)
      return instantiate(Known, Shape, Address);
  }
  MCInst Full;
  return decodeAfresh(Code, Address, Full);
}

std::optional<Instruction>
X86Machine::decodeInFull(Bytes Code, uint64_t Address, MCInst &Full) const {
  X86Shape Shape = shapeOf(Code);
  if (!Shape.Length)
    return decodeAfresh(Code, Address, Full);
  if (FullPatterns.empty())
    FullPatterns.resize(1 << SlotBits);
  auto &[Known, Form] =
      FullPatterns[slotOf(Shape.Head ^ uint64_t(Shape.Immediate) << 32)];
  if (Known.Head != Shape.Head || Known.Immediate != Shape.Immediate) {
    MCInst NewForm;
    std::optional<X86Pattern> New = learn(Shape, Code, NewForm);
    if (!New)
      return decodeAfresh(Code, Address, Full);
    Known = *New;
    Form = NewForm;
  }
  Full = Form;
  if (Known.DisplacementOperand != X86Pattern::NoOperand)
    Full.getOperand(Known.DisplacementOperand).setImm(Shape.Displacement);
  return instantiate(Known, Shape, Address);
}

} // namespace zbrs
