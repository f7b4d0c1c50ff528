//===- SampleFolder.cpp - Count what one thread's samples show ------------===//

#include "SampleFolder.h"

#include "Moments.h"

#include "zbrs/Aggregate/Fold.h"

#include <algorithm>

namespace zbrs {

/// Counts files keep the result, so it must never change.
static uint64_t hashOf(const SampleView &Sample) {
  constexpr uint64_t Golden = 0x9e3779b97f4a7c15;
  __uint128_t Product = __uint128_t(Sample.Time + Sample.Pid * Golden) * Golden;
  return uint64_t(Product) ^ uint64_t(Product >> 64);
}

/// Counts the sample itself, and its load. Returns whether it had one.
inline bool SampleFolder::begin(const SampleView &Sample, EventRole Role,
                                Locator &Where) {
  ++Totals.Samples;
  SampleHash += hashOf(Sample);
  if (Sample.Event >= SamplesOfEvent.size()) {
    SamplesOfEvent.resize(Sample.Event + 1);
    EntriesOfEvent.resize(Sample.Event + 1);
  }
  ++SamplesOfEvent[Sample.Event];
  EntriesOfEvent[Sample.Event] += Sample.Branches.size();
  if (!Role.isLoad(Sample))
    return false;

  ++Totals.Loads;
  // Data that lies further away is not the file's own, and is of no use.
  auto Distance = int64_t(Sample.DataAddress - raw(Sample.Ip));
  if (Place At = Where.locate(Sample.Ip);
      At.isInFile() && llvm::isInt<32>(Distance))
    ++Loads[{At.Object, At.Offset, int32_t(Distance)}].Taken;
  return true;
}

void SampleFolder::setMoment(uint64_t Moment) {
  IsInHalf = isInHalf(Moment);
  if (Moments.size() < FoldedRecording::MaxMoments)
    Moments.insert(Moment);
}

void SampleFolder::addBranches(const SampleView &Sample, EventRole Role,
                               Locator &Where) {
  bool IsLoad = begin(Sample, Role, Where);
  Stacks.setSample(Role.weightOf(Sample), IsInHalf);
  if (Role.Branches == BranchData::AllTaken)
    return Stacks.add(Sample.Branches, Where);
  if (Role.Branches == BranchData::Single)
    if (std::optional<SingleBranch> Branch = parseIbsBranch(Sample.Raw))
      return Stacks.addAlone(*Branch, Where);
  Totals.UnusedSamples += !IsLoad;
}

void SampleFolder::addIp(const SampleView &Sample, EventRole Role,
                         Locator &Where) {
  begin(Sample, Role, Where);
  ++Totals.Entries;
  Place At = Where.locate(Sample.Ip);
  if (isKernel(Sample.Ip)) {
    ++Totals.Kernel;
  } else if (!At.isInFile()) {
    ++Totals.Unmapped;
  } else {
    ++Totals.Counted;
    IpSamples[{At.Object, At.Offset, 0}] += {.Taken = 1, .InHalf = IsInHalf};
  }
}

void SampleFolder::addPlace(const SampleView &Sample, Locator &Where) {
  KernelSamples += isKernel(Sample.Ip);
  if (Place At = Where.locate(Sample.Ip); At.isInFile())
    IpSamples[{At.Object, At.Offset, 0}] += {.Taken = 1, .InHalf = IsInHalf};
}

void SampleFolder::addSitesTo(CountsByObject &Objects) const {
  CountsByObject Own;
  for (auto [Table, List] : {std::pair(&IpSamples, &ObjectCounts::IpSamples),
                             std::pair(&Loads, &ObjectCounts::Loads)}) {
    for (const auto &[Key, Count] : *Table) {
      auto [Object, Offset, Distance] = Key;
      (Own[Object].*List)
          .push_back({{Offset, Distance}, Count.Taken, Count.InHalf});
    }
    for (auto &[Index, Object] : Own)
      std::ranges::sort(Object.*List, {}, &CountedSite::Key);
  }
  Objects.add(std::move(Own));
}

} // namespace zbrs
