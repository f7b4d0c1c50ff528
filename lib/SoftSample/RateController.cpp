//===- RateController.cpp - Keeps sampling within a budget ----------------===//

#include "RateController.h"

#include <algorithm>
#include <cmath>

namespace zbrs {

using namespace std::chrono_literals;

/// The weight of the initial cost estimate in the mean, as a number of samples.
constexpr double PriorTicks = 4;
constexpr double RememberedTicks = 4000;
constexpr uint64_t EarlyTicks = 12;
/// Overspending is tolerated up to the budget for this much CPU time.
constexpr double Leeway = Time(500ms).count();
/// The cap on recorded overspending, in multiples of Leeway.
constexpr double MaxLeeways = 4;

RateController::RateController(double Budget, Time ExpectedCost)
    : Budget(Budget), RecentTicks(PriorTicks),
      RecentCost(PriorTicks * double(ExpectedCost.count())) {}

void RateController::add(unsigned Ticks, Time Cost, Time ProgramTime) {
  double Decay = std::exp(-(Ticks / RememberedTicks));
  AllTicks += Ticks;
  RecentTicks = RecentTicks * Decay + Ticks;
  RecentCost = RecentCost * Decay + double(Cost.count());
  borrow(double(Cost.count()) - Budget * double(ProgramTime.count()));
}

void RateController::addIdle(Time Cost) {
  // Cap idle debt, or a long sleep would suppress sampling after it.
  borrow(
      std::clamp(2 * Budget * Leeway - Overspent, 0.0, double(Cost.count())));
}

void RateController::borrow(double Cost) {
  Overspent = std::clamp(Overspent + Cost, -Budget * Leeway,
                         Budget * Leeway * MaxLeeways);
}

Time RateController::period() const {
  double Mean = RecentCost / RecentTicks;
  double Correction = std::clamp(4 * Overspent / RecentTicks, -Mean / 2, Mean);
  double Excess = std::max(Overspent / (Budget * Leeway) - 1, 0.0);
  Time Period = std::clamp(
      Time(int64_t((Mean + Correction) / Budget * std::exp(2 * Excess))),
      MinPeriod, 5 * idlePeriod());
  if (AllTicks < EarlyTicks && Excess == 0)
    return std::min(Period, MinPeriod * (2 << AllTicks / 2));
  return Period;
}

Time RateController::idlePeriod() const {
  return std::max<Time>(50ms, std::chrono::duration_cast<Time>(10ms / Budget));
}

Time RateController::periodWithin(double Share) const {
  return std::clamp(Time(int64_t(RecentCost / RecentTicks / Share)), period(),
                    5 * idlePeriod());
}

} // namespace zbrs
