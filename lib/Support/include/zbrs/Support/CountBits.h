//===- CountBits.h - Population count with no library call ----------------===//

#ifndef ZBRS_SUPPORT_COUNTBITS_H
#define ZBRS_SUPPORT_COUNTBITS_H

#include <cstdint>

namespace zbrs {

/// As std::popcount(), for which GCC calls a function unless it may assume an
/// instruction that the first x86-64 processors lack.
constexpr unsigned countBits(uint64_t Bits) {
  Bits -= Bits >> 1 & 0x5555555555555555;
  Bits = (Bits & 0x3333333333333333) + (Bits >> 2 & 0x3333333333333333);
  return ((Bits + (Bits >> 4)) & 0x0f0f0f0f0f0f0f0f) * 0x0101010101010101 >> 56;
}

} // namespace zbrs

#endif // ZBRS_SUPPORT_COUNTBITS_H
