//===- CountSet.cpp - What was sampled in any number of recordings --------===//

#include "zbrs/Counts/CountSet.h"

#include "llvm/ADT/STLExtras.h"

namespace zbrs {

static auto identityOf(const ObjectCounts &Object) {
  return std::tie(Object.Id, Object.Path, Object.IsIdAssumed,
                  Object.HasBareAddresses);
}

/// The counts break ties, so that the order of the inputs cannot.
static bool comesBefore(const ObjectCounts &A, const ObjectCounts &B) {
  if (identityOf(A) != identityOf(B))
    return identityOf(A) < identityOf(B);
  return std::tie(A.Traces, A.IpSamples, A.Loads, A.SquaredArrivals) <
         std::tie(B.Traces, B.IpSamples, B.Loads, B.SquaredArrivals);
}

void CountSet::add(CountSet Other) {
  Totals += Other.Totals;
  Events.merge(Other.Events);
  Recordings.merge(Other.Recordings);
  HasIpSamples |= Other.HasIpSamples;
  HasLoadEvent |= Other.HasLoadEvent;
  if (Split && Other.Split)
    Split = {Split->Moments + Other.Split->Moments,
             Split->Lookaheads + Other.Split->Lookaheads,
             Split->Stacks + Other.Split->Stacks,
             Split->Entries + Other.Split->Entries,
             Split->HasTimes && Other.Split->HasTimes,
             Split->HasEveryBranch && Other.Split->HasEveryBranch};
  else
    Split.reset();

  std::vector<ObjectCounts> All = std::exchange(Objects, {});
  llvm::move(Other.Objects, std::back_inserter(All));
  llvm::sort(All, comesBefore);
  for (ObjectCounts &Object : All)
    if (Object.hasCertainId() && !Objects.empty() &&
        identityOf(Objects.back()) == identityOf(Object))
      Objects.back().add(std::move(Object));
    else
      Objects.push_back(std::move(Object));
}

} // namespace zbrs
