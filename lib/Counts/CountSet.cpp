//===- CountSet.cpp - What was sampled in any number of recordings --------===//

#include "zbrs/Counts/CountSet.h"

#include "zbrs/Support/LLVM.h"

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
  // A merge takes time for each item that it moves, so move the fewer.
  if (Recordings.size() < Other.Recordings.size()) {
    Recordings.swap(Other.Recordings);
    Origins.swap(Other.Origins);
  }
  Recordings.merge(Other.Recordings);
  Origins.merge(Other.Origins);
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

void CountSet::scale(uint64_t Factor) {
  auto Scale = [=](auto &...Counts) {
    ((Counts = llvm::SaturatingMultiply(Counts, Factor)), ...);
  };
  Scale(Totals.Entries, Totals.Counted, Totals.Unmapped, Totals.Kernel,
        Totals.Zero, Totals.WrongPath, Totals.Repeated);
  for (ObjectCounts &Object : Objects) {
    Scale(Object.SquaredArrivals, Object.SquaredArrivals);
    for (auto &[Key, Count] : Object.Traces)
      Scale(Count.Taken, Count.Mispredicted, Count.InHalf);
    for (CountedSite &Sampled : Object.IpSamples)
      Scale(Sampled.Count, Sampled.InHalf);
  }
}

size_t CountSet::size() const {
  size_t Size = Objects.size() + Recordings.size();
  for (const ObjectCounts &Object : Objects)
    Size +=
        Object.Traces.size() + Object.IpSamples.size() + Object.Loads.size();
  return Size;
}

std::string CountSet::describeOrigins() const {
  if (Origins.empty())
    return "";
  std::set<StringRef> Hosts;
  WallTime Start = WallTime::max(), End = WallTime::min();
  for (const RecordingOrigin &Each : llvm::make_second_range(Origins)) {
    Hosts.insert(Each.Host);
    Start = std::min(Start, Each.Start);
    End = std::max(End, Each.End);
  }
  return formatv("{0}, from {1:%F %T} to {2:%F %T} UTC",
                 Hosts.size() == 1 ? "the host " + Hosts.begin()->str()
                                   : formatv("{0:N} hosts", Hosts.size()).str(),
                 Start, End);
}

} // namespace zbrs
