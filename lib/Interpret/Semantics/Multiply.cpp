//===- Multiply.cpp - Multiplication and division -------------------------===//

#include "../Semantics.h"

#include <limits>

namespace zbrs::x86 {
namespace {

/// Holds any product or dividend. It is signed for a signed instruction.
template <bool IsSigned>
using Double = std::conditional_t<IsSigned, __int128_t, __uint128_t>;

template <bool IsSigned, typename T> Double<IsSigned> widen(T Value) {
  return std::conditional_t<IsSigned, std::make_signed_t<T>, T>(Value);
}

/// The 8-bit forms use ah where the others use rdx.
template <typename T>
constexpr Slot UpperSlot = sizeof(T) == 1 ? gprSlot(Rax) + 1 : gprSlot(Rdx);

template <typename T, bool IsSigned>
bool multiply(RegisterFile &M, const Operation &Op) {
  auto [First, Second, Third] = Op.Operands;
  bool IsWidening = Second == ZeroSlot;
  Slot Other = IsWidening ? gprSlot(Rax) : Third == ZeroSlot ? First : Third;
  auto Product = widen<IsSigned>(M.get<T>(IsWidening ? First : Second)) *
                 widen<IsSigned>(M.get<T>(Other));
  M.set<T>(IsWidening ? gprSlot(Rax) : First, Product);
  if (IsWidening)
    M.set<T>(UpperSlot<T>, Product >> BitsOf<T>);
  constexpr Parts Defined = CarryFlag | OverflowFlag;
  M.setFlags(flagIf(Product != widen<IsSigned>(T(Product)), Defined), Defined,
             StatusFlags & ~Defined);
  return true;
}

template <typename T>
bool multiplyWithoutFlags(RegisterFile &M, const Operation &Op) {
  auto Product = __uint128_t(M.get<T>(gprSlot(Rdx))) * M.get<T>(Op.Operands[2]);
  M.set<T>(Op.Operands[1], Product);
  M.set<T>(Op.Operands[0], Product >> BitsOf<T>);
  return true;
}

template <typename T, bool IsSigned>
bool divide(RegisterFile &M, const Operation &Op) {
  using Wide = Double<IsSigned>;
  Wide Divisor = widen<IsSigned>(M.get<T>(Op.Operands[0]));
  Wide Dividend = __uint128_t(widen<IsSigned>(M.get<T>(UpperSlot<T>)))
                      << BitsOf<T> |
                  M.get<T>(gprSlot(Rax));
  bool Overflows = IsSigned && Divisor == Wide(-1) &&
                   Dividend == Wide(__uint128_t(1) << 127);
  if (!Divisor || Overflows)
    return false;
  Wide Quotient = Dividend / Divisor;
  if (Quotient != widen<IsSigned>(T(Quotient)))
    return false;
  M.set<T>(gprSlot(Rax), Quotient);
  M.set<T>(UpperSlot<T>, Dividend - Quotient * Divisor);
  M.setFlags(0, 0, StatusFlags);
  return true;
}

} // namespace

std::span<const IntegerRule> multiplyRules() {
  static constexpr IntegerRule Rules[] = {
      {"mul", ZBRS_ALL_SIZES(multiply, false)},
      {"imul", ZBRS_ALL_SIZES(multiply, true)},
      {"mulx", ZBRS_WIDE_SIZES(multiplyWithoutFlags)},
      {"div", ZBRS_ALL_SIZES(divide, false), Vital},
      {"idiv", ZBRS_ALL_SIZES(divide, true), Vital},
  };
  return Rules;
}

} // namespace zbrs::x86
