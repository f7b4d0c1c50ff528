//===- Speedup.h - A ratio of times, with its uncertainty -----------------===//
//
// The two runs of a pair follow each other, so a slow spell of the machine
// touches both. The estimate is the geometric mean of the pairs' ratios, and
// the interval is Student's, on their logarithms.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_WORKLOAD_SPEEDUP_H
#define ZBRS_WORKLOAD_SPEEDUP_H

#include <span>

namespace zbrs {

struct TimedPair {
  double Before;
  double After;
};

struct Speedup {
  TimedPair Mean; ///< Geometric, in seconds.
  double Ratio;   ///< Above 1 if the program became faster.
  double Low;     ///< The ends of the 95% confidence interval.
  double High;

  bool isNoise() const { return Low <= 1 && 1 <= High; }
};

/// Needs two pairs or more.
Speedup estimateSpeedup(std::span<const TimedPair> Pairs);

} // namespace zbrs

#endif // ZBRS_WORKLOAD_SPEEDUP_H
