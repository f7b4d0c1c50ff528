//===- ObjectCounts.cpp - What was sampled in one file --------------------===//

#include "zbrs/Counts/ObjectCounts.h"

#include <algorithm>

namespace zbrs {

static void addTo(TraceCount &Sum, const TraceCount &Count) { Sum += Count; }
static void addTo(uint64_t &Sum, uint64_t Count) {
  Sum = llvm::SaturatingAdd(Sum, Count);
}

/// Merges two lists that are sorted by key, summing the counts of equal keys.
template <typename Counted>
static std::vector<Counted> sum(const std::vector<Counted> &Left,
                                const std::vector<Counted> &Right) {
  std::vector<Counted> Sum;
  Sum.reserve(std::max(Left.size(), Right.size()));
  auto Next = Right.begin();
  for (const Counted &Item : Left) {
    while (Next != Right.end() && Next->Key < Item.Key)
      Sum.push_back(*Next++);
    Sum.push_back(Item);
    if (Next != Right.end() && Next->Key == Item.Key)
      addTo(Sum.back().Count, Next++->Count);
  }
  Sum.insert(Sum.end(), Next, Right.end());
  return Sum;
}

void ObjectCounts::add(const ObjectCounts &Other) {
  Traces = sum(Traces, Other.Traces);
  IpSamples = sum(IpSamples, Other.IpSamples);
  Loads = sum(Loads, Other.Loads);
}

uint64_t ObjectCounts::arrivals() const {
  uint64_t Total = 0;
  for (const auto &[Key, Count] : Traces)
    if (Key.To != FileOffset::Outside && !Key.isRunOnly())
      addTo(Total, Count.Taken);
  for (const CountedSite &Sampled : IpSamples)
    addTo(Total, Sampled.Count);
  return Total;
}

} // namespace zbrs
