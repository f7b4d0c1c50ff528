//===- RateController.cpp - Keeps sampling within a budget ----------------===//

#include "RateController.h"

#include <algorithm>
#include <cmath>

namespace zbrs {

/// The expected cost weighs as much as this many ticks.
constexpr double PriorTicks = 4;
constexpr double RememberedTicks = 4000;
constexpr uint64_t EarlyTicks = 12;

RateController::RateController(double Budget, Time ExpectedCost)
    : Budget(Budget), RecentTicks(PriorTicks),
      RecentCost(PriorTicks * double(ExpectedCost.count())) {}

void RateController::add(unsigned Ticks, Time Cost, Time ProgramTime) {
  double Decay = std::exp(-(Ticks / RememberedTicks));
  AllTicks += Ticks;
  RecentTicks = RecentTicks * Decay + Ticks;
  RecentCost = RecentCost * Decay + double(Cost.count());
  Overspent += double(Cost.count()) - Budget * double(ProgramTime.count());
}

Time RateController::period() const {
  double Mean = RecentCost / RecentTicks;
  double Correction = std::clamp(4 * Overspent / RecentTicks, -Mean / 2, Mean);
  Time Period = std::clamp(Time(int64_t((Mean + Correction) / Budget)),
                           MinPeriod, MaxPeriod);
  if (AllTicks < EarlyTicks)
    return std::min(Period, MinPeriod * (2 << AllTicks / 2));
  return Period;
}

Time RateController::periodWithin(double Share) const {
  return std::clamp(Time(int64_t(RecentCost / RecentTicks / Share)), period(),
                    MaxPeriod);
}

} // namespace zbrs
