//===- PeriodRange.cpp - The periods that a new task may get --------------===//

#include "PeriodRange.h"

#include "zbrs/Collect/TaskLengths.h"
#include "zbrs/Support/Primes.h"

#include "llvm/Support/MathExtras.h"

namespace zbrs {

/// Every PMU takes this period, which PERF_EVENT_IOC_PERIOD does not check.
constexpr uint64_t LeastPeriod = 256;

bool PeriodRange::suits(const PlannedEvent &Event) {
  const perf_event_attr &Attr = Event.Attr;
  return Event.Counter && Attr.inherit &&
         Attr.sample_period >= 4 * LeastPeriod &&
         llvm::isUInt<32>(Attr.sample_period);
}

PeriodRange::PeriodRange(const PlannedEvent &Event, double Spread)
    : Unit(Event.PeriodUnit), IsNarrow(Spread <= TaskLengths::LeastSpread) {
  uint64_t Nominal = Event.Attr.sample_period;
  Low = std::max(uint64_t(double(Nominal) * (1 - Spread)), LeastPeriod);
  High = 2 * Nominal - Low;
}

uint64_t PeriodRange::draw(std::mt19937_64 &Random) const {
  uint64_t Period = std::uniform_int_distribution(Low, High)(Random);
  // IBS, the one PMU with a unit, varies the low bits by itself.
  return Unit > 1 ? Period - Period % Unit : roundUpToPrime(Period);
}

// The place X is reached by the sample number k of a task that drew X / k, for
// each k from First to Last, with the density 1 / (k * (High - Low)). Weights
// in proportion to 1 / (k + 1) make the sum of density times weight telescope,
// and tend to the period itself in a long task.
double PeriodRange::weigh(uint64_t Period, uint64_t Ordinal) const {
  uint64_t Place = std::clamp(Period, Low, High) * Ordinal;
  auto First = double(llvm::divideCeil(Place, High));
  uint64_t Last = Place / Low;
  return double(High - Low) / double(Ordinal + 1) /
         (1 / First - 1 / double(Last + 1));
}

} // namespace zbrs
