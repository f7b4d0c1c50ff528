//===- RateController.h - Keeps sampling within a budget ------------------===//
//
// The period is a thread's CPU time between two ticks (stops to sample it):
//
//   period = (c + clamp(4 * (C - budget * T) / n, -c / 2, c)) / budget
//
// c is the mean cost of the last n ticks, C is the total cost so far, and T is
// the program's CPU time. n grows to several thousand, since a rate that
// tracked the cost closely would undersample code that is slow to interpret.
// The second term corrects past over- or underspending, by at most halving or
// doubling the rate. The first few ticks come early, so that a short program is
// sampled too.
//
// This correction is too slow when the cost changes sharply. So when the
// overspending exceeds the budget for half a CPU second, the period grows
// exponentially with the excess. Unspent budget is capped at the same amount.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_SOFTSAMPLE_RATECONTROLLER_H
#define ZBRS_LIB_SOFTSAMPLE_RATECONTROLLER_H

#include "Clock.h"

namespace zbrs {

class RateController {
public:
  static constexpr Time MinPeriod = std::chrono::microseconds(200);

  /// \p Budget is the allowed sampling cost, as a share of program CPU time.
  RateController(double Budget, Time ExpectedCost);

  /// Accounts for the samples, their cost and the CPU time since the last call.
  void add(unsigned Ticks, Time Cost, Time ProgramTime);
  /// Adds a cost that yielded no samples, such as polling a sleeping program.
  void addIdle(Time Cost);

  Time period() const;
  /// The longest interval between polls of a sleeping program.
  Time idlePeriod() const;
  /// The period at which sampling costs \p Share, but at least period().
  Time periodWithin(double Share) const;

private:
  void borrow(double Cost);

  double Budget;
  uint64_t AllTicks = 0;
  double RecentTicks;
  // Both in nanoseconds.
  double RecentCost;
  double Overspent = 0;
};

} // namespace zbrs

#endif // ZBRS_LIB_SOFTSAMPLE_RATECONTROLLER_H
