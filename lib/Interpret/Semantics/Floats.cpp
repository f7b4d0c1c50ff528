//===- Floats.cpp - Floating point ----------------------------------------===//
//
// The host computes these, so they hold only in the default rounding mode. A
// NaN is left unknown: its bits depend on the order of the operands, which the
// compiler is free to change.
//
//===----------------------------------------------------------------------===//

#include "../HostFloatFlags.h"
#include "Vectors.h"

#include <cmath>
#include <functional>

namespace zbrs::x86 {
namespace {

/// The host's way of comparing need not raise what the instruction does.
template <typename T> void noteOperands(RegisterFile &M, T A, T B) {
  if (std::isunordered(A, B))
    M.Cpu.Mxcsr.reset();
}

bool storeMxcsr(RegisterFile &M, const Operation &) {
  checkHostFloatFlags(M.Cpu);
  M.set(OperandSlot, M.Cpu.Mxcsr.value_or(0));
  return M.Cpu.Mxcsr && !(M.Cpu.Unknown & FloatFlags);
}

/// Writes the first source with \p Value as its low lane.
template <typename T>
bool setScalar(RegisterFile &M, const Operation &Op, T Value) {
  auto Result = getVector<uint8_t>(M, Op, 1);
  std::memcpy(Result.data(), &Value, sizeof Value);
  return !std::isnan(Value) && setVector(M, Op, Result);
}

template <typename T, auto Compute>
bool computeScalar(RegisterFile &M, const Operation &Op) {
  T A = M.get<T>(Op.Operands[1]), B = M.get<T>(Op.Operands[2]);
  noteOperands(M, A, B);
  return setScalar<T>(M, Op, Compute(A, B));
}

/// Sets each lane I to \p Lane(I), unless one that is kept is a NaN.
template <typename T, typename Function>
bool setFloats(RegisterFile &M, const Operation &Op, Function Lane) {
  Lanes<T> Result{};
  for (unsigned I = 0; I < Op.Width / sizeof(T); ++I) {
    Result[I] = Lane(I);
    if (std::isnan(Result[I]))
      return false;
  }
  return setVector(M, Op, Result);
}

template <typename T, auto Compute>
bool computePacked(RegisterFile &M, const Operation &Op) {
  Lanes<T> A = getVector<T>(M, Op, 1), B = getVector<T>(M, Op, 2);
  return setFloats<T>(M, Op, [&](unsigned I) {
    noteOperands(M, A[I], B[I]);
    return Compute(A[I], B[I]);
  });
}

template <typename From, typename To>
bool convertPacked(RegisterFile &M, const Operation &Op) {
  Lanes<From> Source = getVector<From>(M, Op, 1);
  return setFloats<To>(M, Op, [&](unsigned I) { return To(Source[I]); });
}

/// The digits of \p Order number the operands: two factors and an addend.
template <typename T, unsigned Order, int ProductSign, int AddendSign>
bool fuseScalar(RegisterFile &M, const Operation &Op) {
  auto Source = [&](unsigned Digit) {
    return M.get<T>(Op.Operands[Order / Digit % 10 - 1]);
  };
  Lanes<T> Result = getVector<T>(M, Op, 0);
  Result[0] =
      std::fma(ProductSign * Source(100), Source(10), AddendSign * Source(1));
  return !std::isnan(Result[0]) && setVector(M, Op, Result);
}

template <typename T> bool roundScalar(RegisterFile &M, const Operation &Op) {
  T Value = M.get<T>(Op.Operands[2]);
  std::array Rounded{std::nearbyint(Value), std::floor(Value), std::ceil(Value),
                     std::trunc(Value)};
  bool FollowsMxcsr = Op.Immediate & 4;
  return setScalar(M, Op, Rounded[FollowsMxcsr ? 0 : Op.Immediate & 3]);
}

template <typename T> bool satisfies(unsigned Predicate, T A, T B) {
  // Bit 2 negates, and bit 3 reverses the answer for a NaN.
  bool Negates = Predicate & 4;
  if (std::isunordered(A, B))
    return (Predicate % 4 == 3) ^ Negates ^ bool(Predicate & 8);
  return std::array{A == B, A < B, A <= B, false}[Predicate % 4] != Negates;
}

template <typename T, bool IsPacked>
bool compareToMask(RegisterFile &M, const Operation &Op) {
  using Mask = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;
  Lanes<T> A = getVector<T>(M, Op, 1), B = getVector<T>(M, Op, 2);
  Lanes<Mask> Result = getVector<Mask>(M, Op, 1);
  unsigned Predicate = Op.Immediate & (Op.IsVex ? 15 : 7);
  for (unsigned I = 0; I < (IsPacked ? Result.size() : 1); ++I) {
    noteOperands(M, A[I], B[I]);
    Result[I] = -Mask(satisfies(Predicate, A[I], B[I]));
  }
  return setVector(M, Op, Result);
}

constexpr auto Smaller = [](auto A, auto B) { return A < B ? A : B; };
constexpr auto Larger = [](auto A, auto B) { return A > B ? A : B; };
constexpr auto Root = [](auto, auto B) { return std::sqrt(B); };

template <typename From, typename To>
bool convertPrecision(RegisterFile &M, const Operation &Op) {
  return setScalar(M, Op, To(M.get<From>(Op.Operands[2])));
}

/// Variant is set if the integer has 64 bits, here and below.
template <typename T>
bool convertInteger(RegisterFile &M, const Operation &Op) {
  return setScalar(M, Op,
                   Op.Variant ? T(M.get<int64_t>(Op.Operands[2]))
                              : T(M.get<int32_t>(Op.Operands[2])));
}

template <typename T, bool Truncates>
bool convertToInteger(RegisterFile &M, const Operation &Op) {
  T Value = M.get<T>(Op.Operands[1]);
  if (!Truncates)
    Value = std::nearbyint(Value);
  // What does not fit gives the most negative integer.
  uint64_t SignBit = uint64_t(1) << (Op.Variant ? 63 : 31);
  bool Fits = std::abs(Value) < T(SignBit);
  if (!Fits)
    M.Cpu.Mxcsr.reset();
  uint64_t Result = Fits ? int64_t(Value) : SignBit;
  M.set<uint64_t>(Op.Operands[0], Op.Variant ? Result : uint32_t(Result));
  return true;
}

template <typename T>
bool compareScalars(RegisterFile &M, const Operation &Op) {
  T A = M.get<T>(Op.Operands[0]), B = M.get<T>(Op.Operands[1]);
  noteOperands(M, A, B);
  M.setFlags(flagIf(std::isunordered(A, B), ZeroFlag | ParityFlag | CarryFlag) |
             flagIf(A == B, ZeroFlag) | flagIf(A < B, CarryFlag));
  return true;
}

} // namespace

std::span<const VectorRule> floatRules() {
  constexpr unsigned Merging = Merges | UsesFloatMode;
  static constexpr VectorRule Rules[] = {
      {"addss", computeScalar<float, std::plus<>{}>, Merging},
      {"addsd", computeScalar<double, std::plus<>{}>, Merging},
      {"subss", computeScalar<float, std::minus<>{}>, Merging},
      {"subsd", computeScalar<double, std::minus<>{}>, Merging},
      {"mulss", computeScalar<float, std::multiplies<>{}>, Merging},
      {"mulsd", computeScalar<double, std::multiplies<>{}>, Merging},
      {"divss", computeScalar<float, std::divides<>{}>, Merging},
      {"divsd", computeScalar<double, std::divides<>{}>, Merging},
      {"minss", computeScalar<float, Smaller>, Merging},
      {"minsd", computeScalar<double, Smaller>, Merging},
      {"maxss", computeScalar<float, Larger>, Merging},
      {"maxsd", computeScalar<double, Larger>, Merging},
      {"sqrtss", computeScalar<float, Root>, Merging},
      {"sqrtsd", computeScalar<double, Root>, Merging},
      {"cvtss2sd", convertPrecision<float, double>, Merging},
      {"cvtsd2ss", convertPrecision<double, float>, Merging},
      {"cvtsi2ss", convertInteger<float>, Merging},
      {"cvtsi2sd", convertInteger<double>, Merging},
      {"cvttss2si", convertToInteger<float, true>, UsesFloatMode},
      {"cvttsd2si", convertToInteger<double, true>, UsesFloatMode},
      {"addps", computePacked<float, std::plus<>{}>, Merging},
      {"addpd", computePacked<double, std::plus<>{}>, Merging},
      {"subps", computePacked<float, std::minus<>{}>, Merging},
      {"subpd", computePacked<double, std::minus<>{}>, Merging},
      {"mulps", computePacked<float, std::multiplies<>{}>, Merging},
      {"mulpd", computePacked<double, std::multiplies<>{}>, Merging},
      {"divps", computePacked<float, std::divides<>{}>, Merging},
      {"divpd", computePacked<double, std::divides<>{}>, Merging},
      {"minps", computePacked<float, Smaller>, Merging},
      {"minpd", computePacked<double, Smaller>, Merging},
      {"maxps", computePacked<float, Larger>, Merging},
      {"maxpd", computePacked<double, Larger>, Merging},
      {"roundss", roundScalar<float>, Merging},
      {"cmpss", compareToMask<float, false>, Merging},
      {"cmpps", compareToMask<float, true>, Merging},
      {"cvtss2si", convertToInteger<float, false>, UsesFloatMode},
      {"roundsd", roundScalar<double>, Merging},
      {"cmpsd", compareToMask<double, false>, Merging},
      {"cmppd", compareToMask<double, true>, Merging},
      {"cvtsd2si", convertToInteger<double, false>, UsesFloatMode},
      {"cvtdq2ps", convertPacked<int32_t, float>, UsesFloatMode},
      {"cvtdq2pd", convertPacked<int32_t, double>, UsesFloatMode},
      {"cvtps2pd", convertPacked<float, double>, UsesFloatMode},
      {"fmadd132ss", fuseScalar<float, 132, 1, 1>, UsesFloatMode},
      {"fmadd132sd", fuseScalar<double, 132, 1, 1>, UsesFloatMode},
      {"fmadd213ss", fuseScalar<float, 213, 1, 1>, UsesFloatMode},
      {"fmadd213sd", fuseScalar<double, 213, 1, 1>, UsesFloatMode},
      {"fmadd231ss", fuseScalar<float, 231, 1, 1>, UsesFloatMode},
      {"fmadd231sd", fuseScalar<double, 231, 1, 1>, UsesFloatMode},
      {"fmsub132ss", fuseScalar<float, 132, 1, -1>, UsesFloatMode},
      {"fmsub132sd", fuseScalar<double, 132, 1, -1>, UsesFloatMode},
      {"fmsub213ss", fuseScalar<float, 213, 1, -1>, UsesFloatMode},
      {"fmsub213sd", fuseScalar<double, 213, 1, -1>, UsesFloatMode},
      {"fmsub231ss", fuseScalar<float, 231, 1, -1>, UsesFloatMode},
      {"fmsub231sd", fuseScalar<double, 231, 1, -1>, UsesFloatMode},
      {"fnmadd132ss", fuseScalar<float, 132, -1, 1>, UsesFloatMode},
      {"fnmadd132sd", fuseScalar<double, 132, -1, 1>, UsesFloatMode},
      {"fnmadd213ss", fuseScalar<float, 213, -1, 1>, UsesFloatMode},
      {"fnmadd213sd", fuseScalar<double, 213, -1, 1>, UsesFloatMode},
      {"fnmadd231ss", fuseScalar<float, 231, -1, 1>, UsesFloatMode},
      {"fnmadd231sd", fuseScalar<double, 231, -1, 1>, UsesFloatMode},
      {"fnmsub132ss", fuseScalar<float, 132, -1, -1>, UsesFloatMode},
      {"fnmsub132sd", fuseScalar<double, 132, -1, -1>, UsesFloatMode},
      {"fnmsub213ss", fuseScalar<float, 213, -1, -1>, UsesFloatMode},
      {"fnmsub213sd", fuseScalar<double, 213, -1, -1>, UsesFloatMode},
      {"fnmsub231ss", fuseScalar<float, 231, -1, -1>, UsesFloatMode},
      {"fnmsub231sd", fuseScalar<double, 231, -1, -1>, UsesFloatMode},
      {"stmxcsr", storeMxcsr, UsesFloatMode},
      {"comiss", compareScalars<float>, UsesFloatMode},
      {"comisd", compareScalars<double>, UsesFloatMode},
      {"ucomiss", compareScalars<float>, UsesFloatMode},
      {"ucomisd", compareScalars<double>, UsesFloatMode},
  };
  return Rules;
}

} // namespace zbrs::x86
