//===- Overlap.cpp - How alike two profiles are ---------------------------===//

#include "zbrs/Flow/Overlap.h"

#include <tbb/parallel_sort.h>

namespace zbrs {

Overlap::Measures Overlap::measure() && {
  tbb::parallel_sort(
      Rows, [](const Row &A, const Row &B) { return A.Edge < B.Edge; });
  std::vector<std::array<double, 2>> Sums;
  for (size_t Index = 0; Index < Rows.size(); ++Index) {
    if (!Index || Rows[Index - 1].Edge != Rows[Index].Edge)
      Sums.emplace_back();
    for (size_t Side : {0, 1})
      Sums.back()[Side] += Rows[Index].Counts[Side];
  }
  std::array<double, 2> Totals{};
  for (auto &Counts : Sums)
    for (size_t Side : {0, 1})
      Totals[Side] += Counts[Side] = std::max(Counts[Side], 0.0);
  double Shared = 0, OneSided = 0;
  for (auto [First, Second] : Sums) {
    Shared += std::min(First / std::max(Totals[0], 1.0),
                       Second / std::max(Totals[1], 1.0));
    OneSided += First && Second ? 0 : First + Second;
  }
  return {std::min(Shared, 1.0),
          OneSided / std::max(Totals[0] + Totals[1], 1.0)};
}

} // namespace zbrs
