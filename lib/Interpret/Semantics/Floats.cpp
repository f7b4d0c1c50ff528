//===- Floats.cpp - Scalar floating point ---------------------------------===//
//
// The host computes these, so they hold only in the default rounding mode. A
// NaN is left unknown: its bits depend on the order of the operands, which the
// compiler is free to change.
//
//===----------------------------------------------------------------------===//

#include "Vectors.h"

#include <cmath>
#include <functional>

namespace zbrs::x86 {
namespace {

/// Writes the first source with \p Value as its low lane.
template <typename T> bool setScalar(Machine &M, const Operation &Op, T Value) {
  Vector Result = getVector<uint8_t>(M, Op, 1);
  std::memcpy(Result.data(), &Value, sizeof Value);
  return !std::isnan(Value) && setVector(M, Op, Result);
}

template <typename T, auto Compute>
bool computeScalar(Machine &M, const Operation &Op) {
  return setScalar<T>(
      M, Op, Compute(M.get<T>(Op.Operands[1]), M.get<T>(Op.Operands[2])));
}

constexpr auto Smaller = [](auto A, auto B) { return A < B ? A : B; };
constexpr auto Larger = [](auto A, auto B) { return A > B ? A : B; };
constexpr auto Root = [](auto, auto B) { return std::sqrt(B); };

template <typename From, typename To>
bool convertPrecision(Machine &M, const Operation &Op) {
  return setScalar(M, Op, To(M.get<From>(Op.Operands[2])));
}

/// Variant is set if the integer has 64 bits, here and below.
template <typename T> bool convertInteger(Machine &M, const Operation &Op) {
  return setScalar(M, Op,
                   Op.Variant ? T(M.get<int64_t>(Op.Operands[2]))
                              : T(M.get<int32_t>(Op.Operands[2])));
}

template <typename T> bool truncateScalar(Machine &M, const Operation &Op) {
  T Value = M.get<T>(Op.Operands[1]);
  // What does not fit gives the most negative integer.
  uint64_t SignBit = uint64_t(1) << (Op.Variant ? 63 : 31);
  uint64_t Result = std::abs(Value) < T(SignBit) ? int64_t(Value) : SignBit;
  M.set<uint64_t>(Op.Operands[0], Op.Variant ? Result : uint32_t(Result));
  return true;
}

template <typename T> bool compareScalars(Machine &M, const Operation &Op) {
  T A = M.get<T>(Op.Operands[0]), B = M.get<T>(Op.Operands[1]);
  M.setFlags(flagIf(std::isunordered(A, B), ZeroFlag | ParityFlag | CarryFlag) |
             flagIf(A == B, ZeroFlag) | flagIf(A < B, CarryFlag));
  return true;
}

} // namespace

std::span<const VectorRule> floatRules() {
  constexpr unsigned Scalar = Merges | UsesFloatMode;
  static constexpr VectorRule Rules[] = {
      {"addss", computeScalar<float, std::plus<>{}>, Scalar},
      {"addsd", computeScalar<double, std::plus<>{}>, Scalar},
      {"subss", computeScalar<float, std::minus<>{}>, Scalar},
      {"subsd", computeScalar<double, std::minus<>{}>, Scalar},
      {"mulss", computeScalar<float, std::multiplies<>{}>, Scalar},
      {"mulsd", computeScalar<double, std::multiplies<>{}>, Scalar},
      {"divss", computeScalar<float, std::divides<>{}>, Scalar},
      {"divsd", computeScalar<double, std::divides<>{}>, Scalar},
      {"minss", computeScalar<float, Smaller>, Scalar},
      {"minsd", computeScalar<double, Smaller>, Scalar},
      {"maxss", computeScalar<float, Larger>, Scalar},
      {"maxsd", computeScalar<double, Larger>, Scalar},
      {"sqrtss", computeScalar<float, Root>, Scalar},
      {"sqrtsd", computeScalar<double, Root>, Scalar},
      {"cvtss2sd", convertPrecision<float, double>, Scalar},
      {"cvtsd2ss", convertPrecision<double, float>, Scalar},
      {"cvtsi2ss", convertInteger<float>, Scalar},
      {"cvtsi2sd", convertInteger<double>, Scalar},
      {"cvttss2si", truncateScalar<float>, UsesFloatMode},
      {"cvttsd2si", truncateScalar<double>, UsesFloatMode},
      {"comiss", compareScalars<float>, UsesFloatMode},
      {"comisd", compareScalars<double>, UsesFloatMode},
      {"ucomiss", compareScalars<float>, UsesFloatMode},
      {"ucomisd", compareScalars<double>, UsesFloatMode},
  };
  return Rules;
}

} // namespace zbrs::x86
