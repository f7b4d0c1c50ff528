//===- Vectors.h - Vector operands as arrays of lanes ---------------------===//

#ifndef ZBRS_LIB_INTERPRET_SEMANTICS_VECTORS_H
#define ZBRS_LIB_INTERPRET_SEMANTICS_VECTORS_H

#include "../Semantics.h"

namespace zbrs::x86 {

/// Semantics work on all 256 bits, and setVector() drops what is not wanted.
template <typename T> using Lanes = std::array<T, sizeof(Vector) / sizeof(T)>;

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
  if (Op.Width == sizeof(Vector)) {
    std::memcpy(Into, Value.data(), sizeof(Vector));
    return true;
  }
  std::memcpy(Into, Value.data(), 16);
  if (Op.IsVex)
    std::memset(Into + 16, 0, 16);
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

inline bool writesGpr(const Operation &Op) {
  return Op.Operands[0] < gprSlot(NumGprs);
}

} // namespace zbrs::x86

#endif // ZBRS_LIB_INTERPRET_SEMANTICS_VECTORS_H
