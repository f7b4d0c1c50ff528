//===- Comparison.cpp - How alike two profiles are ------------------------===//

#include "zbrs/Report/Comparison.h"

#include "zbrs/Flow/Overlap.h"
#include "zbrs/Formats/Bolt/Conversion.h"

#include "llvm/ADT/STLExtras.h"

#include <array>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cmath>
#include <map>

namespace zbrs {

namespace {

/// The counts of two profiles, side by side.
struct PairedCounts {
  void add(const FdataProfile &Source, size_t Side);

  /// Numbers the functions of both profiles, from 1.
  std::map<StringRef, uint64_t> Numbers;
  boost::unordered_flat_map<std::pair<uint64_t, uint64_t>, CountPair> Edges;
  std::map<StringRef, std::array<double, 2>> Functions;
  std::array<double, 2> Totals{};
};

} // namespace

void PairedCounts::add(const FdataProfile &Source, size_t Side) {
  std::vector<uint64_t> NumberOf;
  for (StringRef Name : Source.names())
    NumberOf.push_back(
        Numbers.try_emplace(Name, Numbers.size() + 1).first->second);
  auto KeyOf = [&](FdataLocation At) {
    return At.isKnown() ? NumberOf[At.Name] << 32 | At.Offset : 0;
  };
  auto Add = [&](FdataLocation From, FdataLocation To, uint64_t Count) {
    Edges[{KeyOf(From), KeyOf(To)}][Side] += double(Count);
    if (!To.isKnown())
      return;
    Functions[Source.names()[To.Name]][Side] += double(Count);
    Totals[Side] += double(Count);
  };
  for (const BranchRecord &Edge : Source.branches())
    Add(Edge.From, Edge.To, Edge.Count);
  for (const auto &[At, Count] : Source.samples())
    if (At.isKnown())
      Add({}, {At.Name}, Count);
}

ProfileDiff compareProfiles(const FdataProfile &First,
                            const FdataProfile &Second, size_t Top) {
  PairedCounts Both;
  Both.add(First, 0);
  Both.add(Second, 1);
  ProfileDiff Diff{
      .HasIpSamples = First.hasIpSamples(),
      .Overlap = measureOverlap(
                     llvm::to_vector<0>(llvm::make_second_range(Both.Edges)))
                     .Shared};
  std::vector<std::pair<StringRef, std::array<double, 2>>> Moved;
  for (auto [Symbol, Shares] : Both.Functions) {
    for (size_t Side : {0, 1})
      Shares[Side] /= std::max(Both.Totals[Side], 1.0);
    if (Shares[0] != Shares[1])
      Moved.emplace_back(Symbol, Shares);
  }
  std::ranges::stable_sort(Moved, std::greater(), [](const auto &Each) {
    return std::abs(Each.second[1] - Each.second[0]);
  });
  for (auto [Symbol, Shares] : llvm::ArrayRef(Moved).take_front(Top))
    Diff.Functions.push_back({FunctionName(Symbol), Shares[0], Shares[1]});
  return Diff;
}

FdataProfile makeComparable(const FlowProfile &Profile) {
  FlowProfile Common{.Graphs = Profile.Graphs,
                     .Branches = Profile.listBlockEdges(),
                     .IpSamples = Profile.IpSamples,
                     .HasBlockSources = Profile.HasBlockSources};
  // YAML lacks the jumps out of the PLT, and the offsets of its slots.
  std::erase_if(Common.Branches,
                [](const EdgeCount &Edge) { return !Edge.To.isKnown(); });
  auto IsInPlt = [&](CodeLocation At) {
    return At.isKnown() && Profile.program().function(At.Function).isPlt();
  };
  for (EdgeCount &Edge : Common.Branches) {
    if (IsInPlt(Edge.From))
      Edge.From = {};
    if (IsInPlt(Edge.To))
      Edge.To.Offset = 0;
  }
  return toFdata(Common);
}

} // namespace zbrs
