//===- Bits.cpp - Tests, scans and counts of bits -------------------------===//

#include "../Semantics.h"

namespace zbrs::x86 {
namespace {

enum BitChange { KeepBit, SetBit, ClearBit, FlipBit };

template <typename T, BitChange Change>
bool testBit(RegisterFile &M, const Operation &Op) {
  T Old = M.get<T>(Op.Operands[0]);
  T Bit = T(1) << M.get<uint8_t>(Op.Operands[1]) % BitsOf<T>;
  if (Change != KeepBit)
    M.set<T>(Op.Operands[0], Change == SetBit     ? Old | Bit
                             : Change == ClearBit ? Old & ~Bit
                                                  : Old ^ Bit);
  // AMD's manual leaves the zero flag undefined too.
  M.setFlags(flagIf(Old & Bit, CarryFlag), CarryFlag, StatusFlags & ~CarryFlag);
  return true;
}

template <typename T, bool IsForward>
bool scanBits(RegisterFile &M, const Operation &Op) {
  T Source = M.get<T>(Op.Operands[1]);
  M.setFlags(flagIf(!Source, ZeroFlag), ZeroFlag, StatusFlags & ~ZeroFlag);
  if (Source)
    M.set<T>(Op.Operands[0],
             IsForward ? std::countr_zero(Source) : std::bit_width(Source) - 1);
  // With no bit set, processors keep a 64-bit destination, but disagree on the
  // upper half of a 32-bit one.
  return Source || sizeof(T) != 4 || M.get<uint64_t>(Op.Operands[0]) >> 32 == 0;
}

template <typename T, bool IsTrailing>
bool countZeros(RegisterFile &M, const Operation &Op) {
  T Source = M.get<T>(Op.Operands[1]);
  T Count = IsTrailing ? std::countr_zero(Source) : std::countl_zero(Source);
  M.set(Op.Operands[0], Count);
  constexpr Parts Defined = CarryFlag | ZeroFlag;
  M.setFlags(flagIf(!Source, CarryFlag) | flagIf(!Count, ZeroFlag), Defined,
             StatusFlags & ~Defined);
  return true;
}

template <typename T> bool countOnes(RegisterFile &M, const Operation &Op) {
  T Source = M.get<T>(Op.Operands[1]);
  M.set<T>(Op.Operands[0], std::popcount(Source));
  M.setFlags(flagIf(!Source, ZeroFlag));
  return true;
}

enum MaskKind { AndNot, ClearHigh, ClearLowest, KeepLowest, UpToLowest };

template <typename T, MaskKind Kind>
bool maskBits(RegisterFile &M, const Operation &Op) {
  T Source = M.get<T>(Op.Operands[1]), Result;
  bool Carry = false;
  if (Kind == AndNot) {
    Result = ~Source & M.get<T>(Op.Operands[2]);
  } else if (Kind == ClearHigh) {
    unsigned Count = M.get<uint8_t>(Op.Operands[2]);
    Carry = Count >= BitsOf<T>;
    Result = Carry ? Source : Source & ((T(1) << Count) - 1);
  } else {
    Result = Kind == ClearLowest  ? Source & (Source - 1)
             : Kind == KeepLowest ? Source & -Source
                                  : Source ^ (Source - 1);
    Carry = (Source != 0) == (Kind == KeepLowest);
  }
  M.set(Op.Operands[0], Result);
  M.setFlags(resultFlags(Result) | flagIf(Carry, CarryFlag), StatusFlags,
             ParityFlag);
  return true;
}

template <typename T> bool extractField(RegisterFile &M, const Operation &Op) {
  auto [Start, Length] = M.get<std::array<uint8_t, 2>>(Op.Operands[2]);
  T Field = Start < BitsOf<T> ? M.get<T>(Op.Operands[1]) >> Start : 0;
  if (Length < BitsOf<T>)
    Field &= (T(1) << Length) - 1;
  M.set(Op.Operands[0], Field);
  M.setFlags(flagIf(!Field, ZeroFlag), StatusFlags, SignFlag | ParityFlag);
  return true;
}

/// Moves the low bits to those of a mask, or the other way.
template <typename T, bool Deposits>
bool moveMaskedBits(RegisterFile &M, const Operation &Op) {
  T Source = M.get<T>(Op.Operands[1]), Result = 0, Packed = 1;
  for (T Mask = M.get<T>(Op.Operands[2]); Mask; Mask &= Mask - 1) {
    T Spread = Mask & -Mask;
    if (Source & (Deposits ? Packed : Spread))
      Result |= Deposits ? Spread : Packed;
    Packed <<= 1;
  }
  M.set(Op.Operands[0], Result);
  return true;
}

template <typename> bool accumulateCrc(RegisterFile &M, const Operation &Op) {
  constexpr uint32_t Castagnoli = 0x82f63b78;
  auto Crc = M.get<uint32_t>(Op.Operands[0]);
  auto Data = M.get<uint64_t>(Op.Operands[1]);
  for (unsigned I = 0; I < 8U * Op.Width; ++I)
    Crc = Crc >> 1 ^ ((Crc ^ Data >> I) & 1 ? Castagnoli : 0);
  M.set(Op.Operands[0], Crc);
  return true;
}

} // namespace

std::span<const IntegerRule> bitRules() {
  static constexpr IntegerRule Rules[] = {
      {"bt", ZBRS_ALL_SIZES(testBit, KeepBit)},
      {"bts", ZBRS_ALL_SIZES(testBit, SetBit)},
      {"btr", ZBRS_ALL_SIZES(testBit, ClearBit)},
      {"btc", ZBRS_ALL_SIZES(testBit, FlipBit)},
      {"bsf", ZBRS_ALL_SIZES(scanBits, true), Merges},
      {"bsr", ZBRS_ALL_SIZES(scanBits, false), Merges},
      {"tzcnt", ZBRS_ALL_SIZES(countZeros, true)},
      {"lzcnt", ZBRS_ALL_SIZES(countZeros, false)},
      {"popcnt", ZBRS_ALL_SIZES(countOnes)},
      {"andn", ZBRS_WIDE_SIZES(maskBits, AndNot)},
      {"bzhi", ZBRS_WIDE_SIZES(maskBits, ClearHigh)},
      {"blsr", ZBRS_WIDE_SIZES(maskBits, ClearLowest)},
      {"blsi", ZBRS_WIDE_SIZES(maskBits, KeepLowest)},
      {"blsmsk", ZBRS_WIDE_SIZES(maskBits, UpToLowest)},
      {"bextr", ZBRS_WIDE_SIZES(extractField)},
      {"pdep", ZBRS_WIDE_SIZES(moveMaskedBits, true)},
      {"pext", ZBRS_WIDE_SIZES(moveMaskedBits, false)},
      {"crc32", ZBRS_ALL_SIZES(accumulateCrc)},
  };
  return Rules;
}

} // namespace zbrs::x86
