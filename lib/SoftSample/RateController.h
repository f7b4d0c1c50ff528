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
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_SOFTSAMPLE_RATECONTROLLER_H
#define ZBRS_LIB_SOFTSAMPLE_RATECONTROLLER_H

#include "Clock.h"

namespace zbrs {

class RateController {
public:
  static constexpr Time MinPeriod = std::chrono::microseconds(200);
  static constexpr Time MaxPeriod = std::chrono::milliseconds(250);

  /// \p Budget is a share of the program's CPU time.
  RateController(double Budget, Time ExpectedCost);

  /// Adds what has happened since the last call.
  void add(unsigned Ticks, Time Cost, Time ProgramTime);

  Time period() const;
  /// No less than period(), and enough to cost at most \p Share from now on.
  Time periodWithin(double Share) const;

private:
  double Budget;
  uint64_t AllTicks = 0;
  double RecentTicks;
  // In nanoseconds.
  double RecentCost;
  double Overspent = 0;
};

} // namespace zbrs

#endif // ZBRS_LIB_SOFTSAMPLE_RATECONTROLLER_H
