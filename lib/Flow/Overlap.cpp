//===- Overlap.cpp - How alike two profiles are ---------------------------===//

#include "zbrs/Flow/Overlap.h"

#include <algorithm>

namespace zbrs {

Overlap::Measures Overlap::measure() && {
  std::array<double, 2> Totals{};
  for (auto &[Edge, Counts] : Sums)
    for (size_t Side : {0, 1})
      Totals[Side] += Counts[Side] = std::max(Counts[Side], 0.0);
  double Shared = 0, OneSided = 0;
  for (const auto &[Edge, Counts] : Sums) {
    auto [First, Second] = Counts;
    Shared += std::min(First / std::max(Totals[0], 1.0),
                       Second / std::max(Totals[1], 1.0));
    OneSided += First && Second ? 0 : First + Second;
  }
  return {std::min(Shared, 1.0),
          OneSided / std::max(Totals[0] + Totals[1], 1.0)};
}

} // namespace zbrs
