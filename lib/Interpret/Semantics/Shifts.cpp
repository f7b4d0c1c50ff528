//===- Shifts.cpp - Shifts and rotations ----------------------------------===//

#include "../Semantics.h"

namespace zbrs::x86 {
namespace {

enum ShiftKind { Left, Right, RightSigned, RotateLeft, RotateRight };

template <typename T> unsigned countOf(RegisterFile &M, Slot Where) {
  return M.get<uint8_t>(Where) & (sizeof(T) == 8 ? 63 : 31);
}

template <ShiftKind Kind, typename T> T shifted(T Value, unsigned Count) {
  switch (Kind) {
  case Left:
    return uint64_t(Value) << Count;
  case Right:
    return uint64_t(Value) >> Count;
  case RightSigned:
    return int64_t(std::make_signed_t<T>(Value)) >> Count;
  case RotateLeft:
    return std::rotl(Value, Count);
  case RotateRight:
    break;
  }
  return std::rotr(Value, Count);
}

/// \p Count is not zero, for that leaves the flags alone.
template <ShiftKind Kind, typename T>
void setShiftFlags(RegisterFile &M, T Old, T New, unsigned Count) {
  constexpr bool Rotates = Kind == RotateLeft || Kind == RotateRight;
  T LastStep = shifted<Kind>(Old, Count - 1);
  bool Carry =
      Kind == Left || Kind == RotateLeft ? isNegative(LastStep) : LastStep & 1;
  Parts Changed = Rotates ? CarryFlag | OverflowFlag : StatusFlags;
  Parts Undefined = flagIf(Count != 1, OverflowFlag) |
                    flagIf(!Rotates && Count >= BitsOf<T>, CarryFlag);
  M.setFlags(resultFlags(New) | flagIf(Carry, CarryFlag) |
                 flagIf(isNegative<T>(Old ^ New), OverflowFlag),
             Changed, Undefined);
}

template <typename T, ShiftKind Kind>
bool shift(RegisterFile &M, const Operation &Op) {
  unsigned Count = countOf<T>(M, Op.Operands[1]);
  T Old = M.get<T>(Op.Operands[0]), New = shifted<Kind>(Old, Count);
  M.set(Op.Operands[0], New);
  if (Count)
    setShiftFlags<Kind>(M, Old, New, Count);
  return true;
}

template <typename T, ShiftKind Kind>
bool shiftWithoutFlags(RegisterFile &M, const Operation &Op) {
  M.set(Op.Operands[0],
        shifted<Kind>(M.get<T>(Op.Operands[1]), countOf<T>(M, Op.Operands[2])));
  return true;
}

template <typename T, ShiftKind Kind>
bool shiftPair(RegisterFile &M, const Operation &Op) {
  unsigned Count = countOf<T>(M, Op.Operands[2]);
  T Old = M.get<T>(Op.Operands[0]), New = shifted<Kind>(Old, Count);
  if (Count) {
    constexpr ShiftKind Opposite = Kind == Left ? Right : Left;
    New |= shifted<Opposite>(M.get<T>(Op.Operands[1]), BitsOf<T> - Count);
    setShiftFlags<Kind>(M, Old, New, Count);
  }
  M.set(Op.Operands[0], New);
  return true;
}

} // namespace

std::span<const IntegerRule> shiftRules() {
  static constexpr IntegerRule Rules[] = {
      {"shl", ZBRS_ALL_SIZES(shift, Left)},
      {"shr", ZBRS_ALL_SIZES(shift, Right)},
      {"sar", ZBRS_ALL_SIZES(shift, RightSigned)},
      {"rol", ZBRS_ALL_SIZES(shift, RotateLeft)},
      {"ror", ZBRS_ALL_SIZES(shift, RotateRight)},
      {"shlx", ZBRS_WIDE_SIZES(shiftWithoutFlags, Left)},
      {"shrx", ZBRS_WIDE_SIZES(shiftWithoutFlags, Right)},
      {"sarx", ZBRS_WIDE_SIZES(shiftWithoutFlags, RightSigned)},
      {"rorx", ZBRS_WIDE_SIZES(shiftWithoutFlags, RotateRight)},
      {"shld", ZBRS_WIDE_SIZES(shiftPair, Left)},
      {"shrd", ZBRS_WIDE_SIZES(shiftPair, Right)},
  };
  return Rules;
}

} // namespace zbrs::x86
