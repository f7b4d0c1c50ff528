//===- Overlap.h - How alike two profiles are -----------------------------===//
//
// The overlap of two profiles is the sum, over all edges, of the smaller of an
// edge's two shares: 1 if they are proportional, and 0 if they have no edge in
// common.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_FLOW_OVERLAP_H
#define ZBRS_FLOW_OVERLAP_H

#include <boost/unordered/unordered_flat_map.hpp>

#include <array>
#include <cstddef>
#include <cstdint>

namespace zbrs {

class Overlap {
public:
  /// Any two numbers that identify an edge in both profiles.
  using Key = std::pair<uint64_t, uint64_t>;

  void reserve(size_t Edges) { Sums.reserve(Edges); }

  /// \p Side is 0 or 1. A negative count takes some away again.
  void add(Key Edge, size_t Side, double Count) { Sums[Edge][Side] += Count; }

  struct Measures {
    double Shared; ///< The overlap.
    /// The share of all the counts that lies on edges which only one side has.
    double OneSided;
  };
  Measures measure() &&;

private:
  boost::unordered_flat_map<Key, std::array<double, 2>> Sums;
};

} // namespace zbrs

#endif // ZBRS_FLOW_OVERLAP_H
