//===- Speedup.cpp - A ratio of times, with its uncertainty ---------------===//

#include "zbrs/Workload/Speedup.h"

#include <algorithm>
#include <array>
#include <cassert>
#include <cmath>

namespace zbrs {

/// The 97.5th percentile of Student's t distribution.
static double studentQuantile(size_t Degrees) {
  constexpr std::array Few{12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365};
  if (Degrees <= Few.size())
    return Few[Degrees - 1];
  // Fisher's expansion about the normal quantile; within 0.001 past the table.
  double N = double(Degrees);
  return 1.95996 + (2.37227 + (2.8225 + 2.5558 / N) / N) / N;
}

Speedup estimateSpeedup(std::span<const TimedPair> Pairs) {
  assert(Pairs.size() >= 2 && "one pair shows no spread");
  auto LogOf = [](double Seconds) { return std::log(std::max(Seconds, 1e-6)); };
  double Count = double(Pairs.size()), Before = 0, After = 0, Squares = 0;
  for (const TimedPair &Pair : Pairs) {
    Before += LogOf(Pair.Before) / Count;
    After += LogOf(Pair.After) / Count;
  }
  double Gain = Before - After;
  for (const TimedPair &Pair : Pairs)
    Squares += std::pow(LogOf(Pair.Before) - LogOf(Pair.After) - Gain, 2);
  double Margin = studentQuantile(Pairs.size() - 1) *
                  std::sqrt(Squares / (Count - 1) / Count);
  return {{std::exp(Before), std::exp(After)},
          std::exp(Gain),
          std::exp(Gain - Margin),
          std::exp(Gain + Margin)};
}

} // namespace zbrs
