//===- Overlap.cpp - How alike two profiles are ---------------------------===//

#include "zbrs/Flow/Overlap.h"

#include <algorithm>

namespace zbrs {

Overlap measureOverlap(std::span<const CountPair> Edges) {
  CountPair Totals{};
  for (auto [First, Second] : Edges)
    Totals = {Totals[0] + First, Totals[1] + Second};
  double Shared = 0, OneSided = 0;
  for (auto [First, Second] : Edges) {
    Shared += std::min(First / std::max(Totals[0], 1.0),
                       Second / std::max(Totals[1], 1.0));
    OneSided += First && Second ? 0 : First + Second;
  }
  return {std::min(Shared, 1.0),
          OneSided / std::max(Totals[0] + Totals[1], 1.0)};
}

} // namespace zbrs
