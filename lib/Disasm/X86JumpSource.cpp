//===- X86JumpSource.cpp - The idioms behind indirect jumps ---------------===//
//
// BOLT knows these two, and searches for them by address, not by control flow:
//
//   lea    table(%rip), %rdx          mov table(,%rax,8), %rax
//   movslq (%rdx,%rax,4), %rax        jmp *%rax
//   add    %rdx, %rax
//   jmp    *%rax                      (or one jump through memory)
//
// To know more than BOLT would give edges that its CFG lacks.
//
//===----------------------------------------------------------------------===//

#include "X86.h"

#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace zbrs {
namespace {

/// Steps backwards through instructions, decoding each in full.
class BackwardWalk {
public:
  using DecodeFn = function_ref<MCInst(const Instruction &)>;

  BackwardWalk(std::span<const Instruction> Leading, DecodeFn Decode)
      : Rest(Leading), Decode(Decode) {
    step();
  }

  /// Moves to the nearest earlier instruction that writes one of \p Registers.
  bool findWriter(std::initializer_list<unsigned> Registers) {
    while (!Rest.empty()) {
      step();
      if (any_of(Registers, [&](unsigned Register) {
            return Tables.Instructions->get(Inst.getOpcode())
                .hasDefOfPhysReg(Inst, Register, *Tables.Registers);
          }))
        return true;
    }
    return false;
  }

  bool is(StringRef Opcode) const {
    return Tables.Instructions->getName(Inst.getOpcode()).starts_with(Opcode);
  }
  unsigned reg(unsigned Index) const { return Inst.getOperand(Index).getReg(); }
  X86Memory memory(unsigned First) const { return {Inst, First}; }
  /// The address in the PC-relative operand, or zero.
  uint64_t relativeAddress() const { return Current->Operand; }

private:
  void step() {
    Current = &Rest.back();
    Rest = Rest.first(Rest.size() - 1);
    Inst = Decode(*Current);
  }

  const X86Tables &Tables = X86Tables::get();
  std::span<const Instruction> Rest;
  DecodeFn Decode;
  const Instruction *Current = nullptr;
  MCInst Inst;
};

JumpSource matchPointerTable(const X86Memory &Load) {
  if (Load.Base || Load.Segment || Load.Scale != sizeof(uint64_t))
    return {};
  return {JumpSource::Kind::PointerTable, uint64_t(Load.Displacement)};
}

/// \p Walk stands on the addition.
JumpSource matchDistanceTable(BackwardWalk &Walk) {
  unsigned Table = Walk.reg(1);
  unsigned Distance = Walk.reg(2);
  if (Table == Distance || !Walk.findWriter({Table, Distance}) ||
      !Walk.is("MOVSX64rm32"))
    return {};
  if (Walk.reg(0) != Distance)
    std::swap(Table, Distance);
  X86Memory Load = Walk.memory(1);
  if (Load.Base != Table || Load.Scale != sizeof(int32_t) || !Load.Index ||
      Load.Displacement || Load.Segment)
    return {};
  if (!Walk.findWriter({Table}) || !Walk.is("LEA64r") || Walk.reg(0) != Table ||
      !Walk.relativeAddress())
    return {};
  return {JumpSource::Kind::DistanceTable, Walk.relativeAddress()};
}

} // namespace

JumpSource X86Machine::traceJump(Bytes Code,
                                 std::span<const Instruction> Leading) const {
  auto Decode = [&](const Instruction &Known) {
    MCInst Inst;
    decode(Inst, Code.subspan(Known.Address - Leading.front().Address),
           Known.Address);
    return Inst;
  };
  BackwardWalk Walk(Leading, Decode);
  if (Walk.is("JMP64m")) {
    if (Walk.relativeAddress() && !Walk.memory(0).Segment)
      return {JumpSource::Kind::Slot, Walk.relativeAddress()};
    return matchPointerTable(Walk.memory(0));
  }
  if (!Walk.is("JMP64r") || !Walk.findWriter({Walk.reg(0)}))
    return {};
  if (Walk.is("MOV64rm"))
    return matchPointerTable(Walk.memory(1));
  return Walk.is("ADD64rr") ? matchDistanceTable(Walk) : JumpSource();
}

} // namespace zbrs
