//===- DefaultRates.cpp - How often to sample, unless the user says -------===//

#include "DefaultRates.h"

#include "zbrs/Pmu/Plan.h"
#include "zbrs/Support/Primes.h"

#include <algorithm>
#include <array>

namespace zbrs {

// docs/performance.md has what these buy.
constexpr DefaultRates Continuous{1'000'037, 5'000'000, 6'000'000, 500};
// The period is that of the kernel's manual, as all the CPUs are recorded.
constexpr DefaultRates WholeKernel{500'000, 2'500'000, 3'000'000, 1'000};
constexpr DefaultRates Usual{50'000, 500'000, 750'000, 4'000};
constexpr DefaultRates Training{10'000, 100'000, 75'000, 40'000};

// What a core retires in a second of a large program.
constexpr uint64_t TakenBranchesPerSecond = 500'000'000;
constexpr uint64_t OperationsPerSecond = 5'000'000'000;

DefaultRates chooseDefaultRates(Density Wanted, uint64_t Limit) {
  DefaultRates Rates =
      std::array{Continuous, WholeKernel, Usual, Training}[size_t(Wanted)];
  uint64_t Highest = std::max<uint64_t>(Limit / 2, 1);
  // A prime does not keep step with a loop. IBS varies the low bits by itself.
  return {
      roundUpToPrime(
          std::max(Rates.BranchPeriod, TakenBranchesPerSecond / Highest)),
      std::max(Rates.IbsPeriod, OperationsPerSecond / Highest),
      roundUpToPrime(std::max(Rates.CyclePeriod, TypicalClockRate / Highest)),
      std::min(Rates.Frequency, Highest)};
}

double Plan::estimateBranchesPerEntry() const {
  const PlannedEvent &Event = Events.front();
  auto Period = double(Event.Attr.sample_period);
  // IBS picks one operation in a period, and gives an entry if it is a branch.
  if (Source == SourceKind::Ibs && !Event.Attr.freq)
    return Period;
  double Seconds = Event.Attr.freq             ? 1 / Period
                   : Event.CountsTakenBranches ? Period / TakenBranchesPerSecond
                   : Event.Attr.type == PERF_TYPE_SOFTWARE
                       ? Period / 1e9
                       : Period / TypicalClockRate;
  return Seconds * TakenBranchesPerSecond / std::max(Depth, 1U);
}

} // namespace zbrs
