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
#include <cstddef>
#include <cstdint>
#include <vector>

namespace zbrs {

class Overlap {
public:
  /// Any two numbers that identify an edge in both profiles.
  using Key = std::pair<uint64_t, uint64_t>;

  /// \p Side is 0 or 1. A negative count takes some away again.
  void add(Key Edge, size_t Side, double Count) {
    Rows.push_back({Edge, {}});
    Rows.back().Counts[Side] = Count;
  }

  struct Measures {
    double Shared; ///< The overlap.
    /// The share of all the counts that lies on edges which only one side has.
    double OneSided;
  };
  Measures measure() &&;

private:
  struct Row {
    Key Edge;
    std::array<double, 2> Counts;
  };
  std::vector<Row> Rows;
};

} // namespace zbrs

#endif // ZBRS_FLOW_OVERLAP_H
