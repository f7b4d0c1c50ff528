//===- Moves.cpp - Copies between general registers and memory ------------===//

#include "../Semantics.h"

#include "llvm/ADT/bit.h"

namespace zbrs::x86 {
namespace {

template <typename T> bool copyValue(RegisterFile &M, const Operation &Op) {
  M.set(Op.Operands[0], M.get<T>(Op.Operands[1]));
  return true;
}

/// \p Wide is signed to extend the sign.
template <typename T, typename Wide>
bool extend(RegisterFile &M, const Operation &Op) {
  unsigned Spare = 64 - 8 * Op.Width;
  M.set<T>(Op.Operands[0],
           Wide(M.get<uint64_t>(Op.Operands[1]) << Spare) >> Spare);
  return true;
}

template <typename T> bool loadAddress(RegisterFile &M, const Operation &Op) {
  M.set<T>(Op.Operands[0], Op.offset(M));
  return true;
}

template <typename T>
bool exchangeValues(RegisterFile &M, const Operation &Op) {
  T A = M.get<T>(Op.Operands[0]), B = M.get<T>(Op.Operands[1]);
  M.set(Op.Operands[0], B);
  M.set(Op.Operands[1], A);
  return true;
}

template <typename T> bool moveIf(RegisterFile &M, const Operation &Op) {
  M.set(Op.Operands[0], M.get<T>(Op.Operands[M.holds(Op.Variant)]));
  return true;
}

template <typename T> bool setIf(RegisterFile &M, const Operation &Op) {
  M.set<T>(Op.Operands[0], M.holds(Op.Variant));
  return true;
}

template <typename T, unsigned Source>
bool swapBytes(RegisterFile &M, const Operation &Op) {
  M.set(Op.Operands[0], llvm::byteswap(M.get<T>(Op.Operands[Source])));
  return true;
}

template <typename T>
bool widenAccumulator(RegisterFile &M, const Operation &) {
  constexpr unsigned Spare = 64 - BitsOf<T> / 2;
  M.set<T>(gprSlot(Rax), int64_t(M.Cpu.Gprs[Rax] << Spare) >> Spare);
  return true;
}

template <typename T> bool spreadSign(RegisterFile &M, const Operation &) {
  M.set<T>(gprSlot(Rdx), -T(isNegative(M.get<T>(gprSlot(Rax)))));
  return true;
}

} // namespace

std::span<const IntegerRule> moveRules() {
  static constexpr IntegerRule Rules[] = {
      {"mov", ZBRS_ALL_SIZES(copyValue)},
      {"movnti", ZBRS_WIDE_SIZES(copyValue)},
      {"movzx", ZBRS_ALL_SIZES(extend, uint64_t)},
      {"movsx", ZBRS_ALL_SIZES(extend, int64_t)},
      {"movsxd", ZBRS_WIDE_SIZES(extend, int64_t)},
      {"lea", ZBRS_ALL_SIZES(loadAddress)},
      {"xchg", ZBRS_ALL_SIZES(exchangeValues)},
      // These two stand for all sixteen conditions.
      {"cmovz", ZBRS_ALL_SIZES(moveIf)},
      {"setz", {setIf<uint8_t>}},
      {"bswap", ZBRS_WIDE_SIZES(swapBytes, 0)},
      {"movbe", ZBRS_ALL_SIZES(swapBytes, 1)},
      {"cbw", ZBRS_ALL_SIZES(widenAccumulator)},
      {"cwde", ZBRS_ALL_SIZES(widenAccumulator)},
      {"cdqe", ZBRS_ALL_SIZES(widenAccumulator)},
      {"cwd", ZBRS_ALL_SIZES(spreadSign)},
      {"cdq", ZBRS_ALL_SIZES(spreadSign)},
      {"cqo", ZBRS_ALL_SIZES(spreadSign)},
  };
  return Rules;
}

} // namespace zbrs::x86
