//===- Arithmetic.cpp - Addition, comparison and logic --------------------===//

#include "../Semantics.h"

#include <functional>

namespace zbrs::x86 {
namespace {

template <typename T> struct Sum {
  T Value;
  Parts Flags;
};

template <typename T> Sum<T> sumOf(T A, T B, bool Carry = false) {
  T R = A + B + Carry;
  return {R, resultFlags(R) | flagIf(Carry ? R <= A : R < A, CarryFlag) |
                 flagIf(isNegative<T>((A ^ R) & (B ^ R)), OverflowFlag)};
}

template <typename T> Sum<T> differenceOf(T A, T B, bool Borrow = false) {
  T R = A - B - Borrow;
  return {R, resultFlags(R) | flagIf(Borrow ? A <= B : A < B, CarryFlag) |
                 flagIf(isNegative<T>((A ^ B) & (A ^ R)), OverflowFlag)};
}

enum SumKind { Add, AddWithCarry, Subtract, SubtractWithBorrow, Compare };

template <typename T, SumKind Kind>
bool addOrSubtract(RegisterFile &M, const Operation &Op) {
  T A = M.get<T>(Op.Operands[0]), B = M.get<T>(Op.Operands[1]);
  bool Carry = (Kind == AddWithCarry || Kind == SubtractWithBorrow) &&
               M.Cpu.Flags & CarryFlag;
  Sum<T> Result = Kind == Add || Kind == AddWithCarry
                      ? sumOf(A, B, Carry)
                      : differenceOf(A, B, Carry);
  if (Kind != Compare)
    M.set(Op.Operands[0], Result.Value);
  M.setFlags(Result.Flags);
  return true;
}

template <typename T, bool IsUp>
bool stepByOne(RegisterFile &M, const Operation &Op) {
  T A = M.get<T>(Op.Operands[0]);
  Sum<T> Result = IsUp ? sumOf<T>(A, 1) : differenceOf<T>(A, 1);
  M.set(Op.Operands[0], Result.Value);
  M.setFlags(Result.Flags, StatusFlags & ~CarryFlag);
  return true;
}

template <typename T> bool negate(RegisterFile &M, const Operation &Op) {
  Sum<T> Result = differenceOf<T>(0, M.get<T>(Op.Operands[0]));
  M.set(Op.Operands[0], Result.Value);
  M.setFlags(Result.Flags);
  return true;
}

template <typename T> bool invert(RegisterFile &M, const Operation &Op) {
  M.set<T>(Op.Operands[0], ~M.get<T>(Op.Operands[0]));
  return true;
}

template <typename T, typename Logic, bool Writes = true>
bool applyLogic(RegisterFile &M, const Operation &Op) {
  T Result = Logic()(M.get<T>(Op.Operands[0]), M.get<T>(Op.Operands[1]));
  if (Writes)
    M.set(Op.Operands[0], Result);
  M.setFlags(resultFlags(Result));
  return true;
}

template <typename T>
bool exchangeAndAdd(RegisterFile &M, const Operation &Op) {
  T Old = M.get<T>(Op.Operands[0]);
  Sum<T> Result = sumOf(Old, M.get<T>(Op.Operands[1]));
  M.set(Op.Operands[1], Old);
  M.set(Op.Operands[0], Result.Value);
  M.setFlags(Result.Flags);
  return true;
}

template <typename T>
bool compareAndExchange(RegisterFile &M, const Operation &Op) {
  // Processors disagree on what a failure does to a 32-bit register.
  if (Op.Operands[0] != OperandSlot)
    return false;
  T Old = M.get<T>(OperandSlot), Expected = M.get<T>(gprSlot(Rax));
  if (Old == Expected)
    M.set(OperandSlot, M.get<T>(Op.Operands[1]));
  else
    M.set(gprSlot(Rax), Old);
  M.setFlags(differenceOf(Expected, Old).Flags);
  return true;
}

template <typename, Parts Flag, bool Value>
bool assignFlag(RegisterFile &M, const Operation &) {
  M.setFlags(flagIf(Value, Flag), Flag);
  return true;
}

} // namespace

std::span<const IntegerRule> arithmeticRules() {
  static constexpr IntegerRule Rules[] = {
      {"add", ZBRS_ALL_SIZES(addOrSubtract, Add)},
      {"adc", ZBRS_ALL_SIZES(addOrSubtract, AddWithCarry)},
      {"sub", ZBRS_ALL_SIZES(addOrSubtract, Subtract), CancelsItself},
      {"sbb", ZBRS_ALL_SIZES(addOrSubtract, SubtractWithBorrow), CancelsItself},
      {"cmp", ZBRS_ALL_SIZES(addOrSubtract, Compare)},
      {"inc", ZBRS_ALL_SIZES(stepByOne, true)},
      {"dec", ZBRS_ALL_SIZES(stepByOne, false)},
      {"neg", ZBRS_ALL_SIZES(negate)},
      {"not", ZBRS_ALL_SIZES(invert)},
      {"and", ZBRS_ALL_SIZES(applyLogic, std::bit_and<>)},
      {"or", ZBRS_ALL_SIZES(applyLogic, std::bit_or<>)},
      {"xor", ZBRS_ALL_SIZES(applyLogic, std::bit_xor<>), CancelsItself},
      {"test", ZBRS_ALL_SIZES(applyLogic, std::bit_and<>, false)},
      {"xadd", ZBRS_ALL_SIZES(exchangeAndAdd)},
      {"cmpxchg", ZBRS_ALL_SIZES(compareAndExchange)},
      {"clc", ZBRS_ALL_SIZES(assignFlag, CarryFlag, false)},
      {"stc", ZBRS_ALL_SIZES(assignFlag, CarryFlag, true)},
      {"cld", ZBRS_ALL_SIZES(assignFlag, DirectionFlag, false)},
  };
  return Rules;
}

} // namespace zbrs::x86
