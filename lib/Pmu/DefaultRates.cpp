//===- DefaultRates.cpp - How often to sample, unless the user says -------===//

#include "DefaultRates.h"

#include "zbrs/Pmu/Plan.h"
#include "zbrs/Support/Primes.h"

#include <algorithm>

namespace zbrs {

// docs/performance.md has what these buy.
constexpr DefaultRates Monitoring{50'000, 500'000, 750'000, 4'000};
constexpr DefaultRates Training{10'000, 100'000, 75'000, 40'000};

// What a core retires in a second of a large program.
constexpr uint64_t TakenBranchesPerSecond = 500'000'000;
constexpr uint64_t OperationsPerSecond = 5'000'000'000;

DefaultRates chooseDefaultRates(bool IsTraining, uint64_t Limit) {
  const DefaultRates &Wanted = IsTraining ? Training : Monitoring;
  uint64_t Highest = std::max<uint64_t>(Limit / 2, 1);
  // A prime does not keep step with a loop. IBS varies the low bits by itself.
  return {
      roundUpToPrime(
          std::max(Wanted.BranchPeriod, TakenBranchesPerSecond / Highest)),
      std::max(Wanted.IbsPeriod, OperationsPerSecond / Highest),
      roundUpToPrime(std::max(Wanted.CyclePeriod, TypicalClockRate / Highest)),
      std::min(Wanted.Frequency, Highest)};
}

} // namespace zbrs
