//===- RateController.cpp - Keeps sampling within a budget ----------------===//

#include "RateController.h"

#include <algorithm>
#include <cmath>

namespace zbrs {

using namespace std::chrono_literals;

/// The expected cost weighs as much as this many ticks.
constexpr double PriorTicks = 4;
constexpr double RememberedTicks = 4000;
constexpr uint64_t EarlyTicks = 12;
/// The debt that is let be, as the CPU time whose budget it equals.
constexpr double Leeway = Time(500ms).count();
/// More debt than this is forgiven.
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
  // Past twice the leeway, a long sleep would starve the work after it.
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
