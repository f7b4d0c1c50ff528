//===- RateController.h - Keeps sampling within a budget ------------------===//
//
// The period is the CPU time of a thread between two of its ticks:
//
//   period = (c + clamp(4 * (C - budget * T) / n, -c / 2, c)) / budget
//
// c is the mean cost of the last n ticks, C is all the cost so far, and T is
// the program's CPU time. n grows to several thousand, since a rate that
// followed the cost closely would take too few stacks of code that is dear to
// interpret. The second term makes up for what has been spent too much or too
// little, by at most halving or doubling the rate. The first few ticks come
// early, for a short program's sake.
//
// That is too slow to keep the budget when the cost changes much. So once the
// debt C - budget * T exceeds the budget of half a CPU second, the period grows
// exponentially with it. Credit is kept for no more than that, either.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_SOFTSAMPLE_RATECONTROLLER_H
#define ZBRS_LIB_SOFTSAMPLE_RATECONTROLLER_H

#include "Clock.h"

namespace zbrs {

class RateController {
public:
  static constexpr Time MinPeriod = std::chrono::microseconds(200);

  /// \p Budget is a share of the program's CPU time.
  RateController(double Budget, Time ExpectedCost);

  /// Adds what has happened since the last call.
  void add(unsigned Ticks, Time Cost, Time ProgramTime);
  /// Adds a cost that buys no ticks, such as that of watching a sleep.
  void addIdle(Time Cost);

  Time period() const;
  /// The longest that a sleeping program is left unwatched.
  Time idlePeriod() const;
  /// No less than period(), and enough to cost at most \p Share from now on.
  Time periodWithin(double Share) const;

private:
  void borrow(double Cost);

  double Budget;
  uint64_t AllTicks = 0;
  double RecentTicks;
  // In nanoseconds.
  double RecentCost;
  double Overspent = 0;
};

} // namespace zbrs

#endif // ZBRS_LIB_SOFTSAMPLE_RATECONTROLLER_H
