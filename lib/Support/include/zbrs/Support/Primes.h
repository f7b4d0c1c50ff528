//===- Primes.h - Periods that keep step with no loop ---------------------===//

#ifndef ZBRS_SUPPORT_PRIMES_H
#define ZBRS_SUPPORT_PRIMES_H

#include <cstdint>

namespace zbrs {

inline uint64_t roundUpToPrime(uint64_t Number) {
  for (uint64_t Divisor = 2; Divisor * Divisor <= Number; ++Divisor)
    if (Number % Divisor == 0)
      return roundUpToPrime(Number + 1);
  return Number;
}

} // namespace zbrs

#endif // ZBRS_SUPPORT_PRIMES_H
