//===- X86Patterns.cpp - Decoding each x86-64 pattern once ----------------===//

#include "X86.h"
#include "X86Shape.h"

using namespace llvm;

namespace zbrs {
namespace {

constexpr unsigned SlotBits = 13;

X86Shape shapeOf(Bytes Code) {
  std::array<uint8_t, X86Shape::Window> Padded;
  const uint8_t *Start = Code.data();
  if (Code.size() < Padded.size()) [[unlikely]] {
    Padded = {};
    std::ranges::copy(Code, Padded.begin());
    Start = Padded.data();
  }
  X86Shape Shape = X86Shape::of(Start);
  if (Shape.Length > Code.size()) [[unlikely]]
    Shape.Length = 0;
  return Shape;
}

size_t slotOf(uint64_t Key) {
  return Key * 0x9e3779b97f4a7c15 >> (64 - SlotBits);
}

std::optional<unsigned> findDisplacement(const MCInst &Full,
                                         TransferKind Kind) {
  if (isDirect(Kind))
    return 0;
  // Only a scale is an immediate between two registers.
  for (unsigned First = 0; First + 5 <= Full.getNumOperands(); ++First)
    if (Full.getOperand(First).isReg() && Full.getOperand(First + 1).isImm() &&
        Full.getOperand(First + 2).isReg())
      return First + X86Memory::DisplacementOperand;
  return std::nullopt;
}

} // namespace

bool X86Machine::learn(const X86Shape &Shape, Bytes Code, X86Pattern &Pattern,
                       MCInst *Form) const {
  MCInst Full;
  if (decode(Full, Code, /*Address=*/0) != Shape.Length)
    return false;
  const X86Tables::Opcode &Opcode = Tables.Opcodes[Full.getOpcode()];
  std::optional<unsigned> Operand = findDisplacement(Full, Opcode.Kind);
  if (Shape.DisplacementSize && !Operand)
    return false;
  Pattern = {Form ? Shape.Head : Shape.Stem,
             Shape.Immediate,
             Opcode.Kind,
             Opcode.IsEpilogue,
             isDirect(Opcode.Kind) || findRelativeMemory(Full),
             Shape.DisplacementSize ? uint8_t(*Operand)
                                    : X86Pattern::NoOperand};
  if (Form)
    *Form = Full;
  return true;
}

inline const X86Pattern *X86Machine::findPattern(const X86Shape &Shape,
                                                 Bytes Code) const {
  X86Pattern &Known = Patterns[slotOf(Shape.Stem)];
  if (Known.Key != Shape.Stem && !learn(Shape, Code, Known, nullptr))
    return nullptr;
  return &Known;
}

inline const X86Pattern *
X86Machine::findPattern(const X86Shape &Shape, Bytes Code,
                        std::vector<MCInst> &FullForms) const {
  size_t Slot = slotOf(Shape.Head ^ uint64_t(Shape.Immediate) << 32);
  X86Pattern &Known = FullPatterns[Slot];
  if ((Known.Key != Shape.Head || Known.Immediate != Shape.Immediate) &&
      !learn(Shape, Code, Known, &Forms[Slot]))
    return nullptr;
  MCInst &Full = FullForms.emplace_back(Forms[Slot]);
  if (Known.DisplacementOperand != X86Pattern::NoOperand)
    Full.getOperand(Known.DisplacementOperand).setImm(Shape.Displacement);
  return &Known;
}

bool X86Machine::decodeRun(Bytes Code, uint64_t Address, size_t Size,
                           std::vector<Instruction> &Found,
                           std::vector<MCInst> *FullForms) const {
  (FullForms ? FullPatterns : Patterns).resize(1 << SlotBits);
  Forms.resize(FullPatterns.size());
  for (size_t At = 0; At < Size;) {
    Bytes Rest = Code.subspan(At);
    X86Shape Shape = shapeOf(Rest);
    const X86Pattern *Known = nullptr;
    if (Shape.Length)
      Known = FullForms ? findPattern(Shape, Rest, *FullForms)
                        : findPattern(Shape, Rest);
    if (!Known) {
      if (!Backend::decodeRun(Rest, Address + At, 1, Found, FullForms))
        return false;
      At += Found.back().Length;
      continue;
    }
    // Filled in place: copying what was just stored in pieces stalls.
    Instruction &Inst = Found.emplace_back();
    Inst.Address = Address + At;
    At += Shape.Length;
    Inst.Operand = (Address + At + Shape.Displacement) * Known->IsRelative;
    Inst.Length = Shape.Length;
    Inst.Kind = Known->Kind;
    Inst.IsEpilogue = Known->IsEpilogue;
  }
  return true;
}

} // namespace zbrs
