//===- ObjectCounts.cpp - What was sampled in one file --------------------===//

#include "zbrs/Counts/ObjectCounts.h"

#include <algorithm>

namespace zbrs {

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
      Sum.back().Count += Next++->Count;
  }
  Sum.insert(Sum.end(), Next, Right.end());
  return Sum;
}

void ObjectCounts::add(const ObjectCounts &Other) {
  Traces = sum(Traces, Other.Traces);
}

uint64_t ObjectCounts::arrivals() const {
  TraceCount Total;
  for (const auto &[Key, Count] : Traces)
    if (isInFile(Key.To))
      Total += Count;
  return Total.Taken;
}

} // namespace zbrs
