//===- ObjectCounts.cpp - What was sampled in one file --------------------===//

#include "zbrs/Counts/ObjectCounts.h"

#include "zbrs/Support/Saturating.h"

#include <algorithm>

namespace zbrs {

static void addTo(CountedTrace &Sum, const CountedTrace &Term) {
  Sum.Count += Term.Count;
}
static void addTo(CountedSite &Sum, const CountedSite &Term) {
  addSaturating(Sum.Count, Term.Count);
  addSaturating(Sum.InHalf, Term.InHalf);
}

/// Merges two lists that are sorted by key, summing the counts of equal keys.
/// It works in place, since fresh memory would cost more than the merging.
template <typename Counted>
static void addList(std::vector<Counted> &Sum, std::vector<Counted> Other) {
  if (Sum.size() < Other.size())
    Sum.swap(Other);
  auto Known = Sum.begin();
  std::erase_if(Other, [&](const Counted &Item) {
    while (Known != Sum.end() && Known->Key < Item.Key)
      ++Known;
    if (Known == Sum.end() || Known->Key != Item.Key)
      return false;
    addTo(*Known, Item);
    return true;
  });
  size_t Left = Sum.size();
  Sum.reserve(Left + Other.size());
  Sum.resize(Left + Other.size());
  for (size_t Right = Other.size(); Right;) {
    Counted &Last = Sum[Left + Right - 1];
    Last = Left && Other[Right - 1].Key < Sum[Left - 1].Key ? Sum[--Left]
                                                            : Other[--Right];
  }
}

void ObjectCounts::add(ObjectCounts Other) {
  addSaturating(SquaredArrivals, Other.SquaredArrivals);
  addList(Traces, std::move(Other.Traces));
  addList(IpSamples, std::move(Other.IpSamples));
  addList(Loads, std::move(Other.Loads));
}

uint64_t ObjectCounts::arrivals() const {
  uint64_t Total = 0;
  for (const auto &[Key, Count] : Traces)
    if (Key.To != FileOffset::Outside && !Key.isRunOnly())
      addSaturating(Total, Count.Taken);
  for (const CountedSite &Sampled : IpSamples)
    addSaturating(Total, Sampled.Count);
  return Total;
}

} // namespace zbrs
