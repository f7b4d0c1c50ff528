//===- Vectors.h - Vector operands as arrays of lanes ---------------------===//

#ifndef ZBRS_LIB_INTERPRET_SEMANTICS_VECTORS_H
#define ZBRS_LIB_INTERPRET_SEMANTICS_VECTORS_H

#include "../Semantics.h"

#include <algorithm>
#include <functional>

namespace zbrs::x86 {

/// SSE and AVX work on 256 bits, and setVector() drops what is not wanted.
constexpr unsigned YmmSize = 32;
template <typename T> using Lanes = std::array<T, YmmSize / sizeof(T)>;

/// The number of lanes in 128 bits, beyond which most shuffles do not reach.
template <typename T> constexpr unsigned HalfSize = 16 / sizeof(T);

template <typename T>
Lanes<T> getVector(RegisterFile &M, const Operation &Op, unsigned Operand) {
  return M.get<Lanes<T>>(Op.Operands[Operand]);
}

/// Writes the destination. Always returns true, as a handler then does.
template <typename T, size_t N>
bool setVector(RegisterFile &M, const Operation &Op,
               const std::array<T, N> &Value) {
  uint8_t *Into = M.at(Op.Operands[0]);
  if (Op.IsVex)
    std::memset(Into + 16, 0, sizeof(Vector) - 16);
  if (Op.Width == YmmSize)
    std::memcpy(Into, Value.data(), YmmSize);
  else
    std::memcpy(Into, Value.data(), 16);
  return true;
}

/// Sets each lane I of the destination to \p Lane(I).
template <typename T, typename Function>
bool setLanes(RegisterFile &M, const Operation &Op, Function Lane) {
  Lanes<T> Result;
  for (unsigned I = 0; I < Result.size(); ++I)
    Result[I] = Lane(I);
  return setVector(M, Op, Result);
}

constexpr auto Plus = std::plus<>();
constexpr auto Minus = std::minus<>();
constexpr auto Both = std::bit_and<>();
constexpr auto Either = std::bit_or<>();
constexpr auto Differing = std::bit_xor<>();
constexpr auto Least = [](auto A, auto B) { return std::min(A, B); };

inline bool writesGpr(const Operation &Op) {
  return Op.Operands[0] < gprSlot(NumGprs);
}

} // namespace zbrs::x86

#endif // ZBRS_LIB_INTERPRET_SEMANTICS_VECTORS_H
