//===- Speedup.h - A ratio of times, with its uncertainty -----------------===//
//
// The two runs of a pair are consecutive, so machine noise tends to affect
// both. The estimate is the geometric mean of the pairs' ratios, with a
// Student's t confidence interval on their logarithms.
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
  TimedPair Mean; ///< The geometric mean times, in seconds.
  double Ratio;   ///< Above 1 if the program became faster.
  double Low;     ///< The ends of the 95% confidence interval.
  double High;

  bool isNoise() const { return Low <= 1 && 1 <= High; }
};

/// \p Pairs must hold at least two pairs of times.
Speedup estimateSpeedup(std::span<const TimedPair> Pairs);

} // namespace zbrs

#endif // ZBRS_WORKLOAD_SPEEDUP_H
