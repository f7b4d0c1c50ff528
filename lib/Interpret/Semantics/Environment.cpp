//===- Environment.cpp - Control state that libraries ask about -----------===//
//
// The unwinder asks for the shadow stack at each throw, and printf and strtod
// ask for the x87 rounding mode at each number.
//
//===----------------------------------------------------------------------===//

#include "../Semantics.h"

namespace zbrs::x86 {
namespace {

/// With no shadow stack, this keeps its register.
template <typename> bool readShadowStack(RegisterFile &M, const Operation &) {
  return !M.Cpu.MayHaveShadowStack;
}

template <typename> bool storeX87Control(RegisterFile &M, const Operation &) {
  M.set(OperandSlot, M.Cpu.X87Control.value_or(0));
  return M.Cpu.X87Control.has_value();
}

template <typename> bool loadX87Control(RegisterFile &M, const Operation &) {
  constexpr uint16_t ReservedBits = 0xe0c0, UsualReservedBits = 0x40;
  auto Word = M.get<uint16_t>(OperandSlot);
  M.Cpu.X87Control.reset();
  if ((Word & ReservedBits) == UsualReservedBits)
    M.Cpu.X87Control = Word;
  return true;
}

} // namespace

std::span<const IntegerRule> environmentRules() {
  static constexpr IntegerRule Rules[] = {
      {"rdsspq", ZBRS_WIDE_SIZES(readShadowStack), Merges},
      {"fnstcw", ZBRS_ALL_SIZES(storeX87Control)},
      {"fldcw", ZBRS_ALL_SIZES(loadX87Control), Vital},
  };
  return Rules;
}

} // namespace zbrs::x86
