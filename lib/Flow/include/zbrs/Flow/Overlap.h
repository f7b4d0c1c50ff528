//===- Overlap.h - How alike two profiles are -----------------------------===//
//
// The overlap of two profiles is the sum, over all edges, of the smaller of an
// edge's two shares: 1 if they are proportional, and 0 if they have no edge in
// common.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_FLOW_OVERLAP_H
#define ZBRS_FLOW_OVERLAP_H

#include <array>
#include <span>

namespace zbrs {

/// The counts of one edge in two profiles.
using CountPair = std::array<double, 2>;

struct Overlap {
  double Shared; ///< The overlap.
  /// The share of all the counts that lies on edges which only one side has.
  double OneSided;
};

Overlap measureOverlap(std::span<const CountPair> Edges);

} // namespace zbrs

#endif // ZBRS_FLOW_OVERLAP_H
