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
                                SampleSpaces &Where) {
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
  if (Place At = Where.User.locate(Sample.Ip);
      At.isInFile() && llvm::isInt<32>(Distance))
    ++Loads[{At.Object, At.Offset, int32_t(Distance)}].Taken;
  return true;
}

void SampleFolder::setMoment(uint64_t Moment) {
  IsInHalf = isInHalf(Moment);
  if (Moments.size() < FoldedRecording::MaxMoments)
    Moments.insert(Moment);
}

/// Calls \p Add with the folder and the address space of each level that the
/// sample may have branches of.
inline void SampleFolder::addToLevels(const SampleView &Sample, EventRole Role,
                                      SampleSpaces &Where, size_t Entries,
                                      auto Add) {
  uint16_t Weight = Role.weightOf(Sample);
  auto AddTo = [&](StackFolder &Folder, Locator &Space) {
    Folder.setSample(Weight, IsInHalf);
    Add(Folder, Space);
  };
  if (Role.SeesUser) {
    AddTo(Stacks.front(), Where.User);
  } else {
    Totals.Entries += Entries * Weight;
    Totals.Kernel += Entries * Weight;
  }
  if (!Role.SeesKernel || Where.Kernel.space().empty())
    return;
  if (Stacks.size() == 1)
    Stacks.emplace_back(StackFolder::Level::Kernel);
  AddTo(Stacks.back(), Where.Kernel);
}

Stats SampleFolder::sumTotals() const {
  Stats Sum = Totals;
  Sum += Stacks.front().Totals;
  // So far, all the kernel's entries are among the dropped.
  for (const StackFolder &Kernel : llvm::drop_begin(Stacks)) {
    Sum.Kernel -= Kernel.Totals.Counted;
    Sum.Counted += Kernel.Totals.Counted;
    Sum.HasPredictions |= Kernel.Totals.HasPredictions;
  }
  return Sum;
}

void SampleFolder::addBranches(const SampleView &Sample, EventRole Role,
                               SampleSpaces &Where) {
  bool IsLoad = begin(Sample, Role, Where);
  if (Role.Branches == BranchData::AllTaken)
    return addToLevels(Sample, Role, Where, Sample.Branches.size(),
                       [&](StackFolder &Folder, Locator &Space) {
                         Folder.add(Sample.Branches, Space);
                       });
  if (Role.Branches == BranchData::Single)
    if (std::optional<SingleBranch> Branch = parseIbsBranch(Sample.Raw))
      return addToLevels(Sample, Role, Where, 1,
                         [&](StackFolder &Folder, Locator &Space) {
                           Folder.addAlone(*Branch, Space);
                         });
  Totals.UnusedSamples += !IsLoad;
}

/// Returns false if the sample is in no file.
bool SampleFolder::addIpSample(const SampleView &Sample, EventRole Role,
                               SampleSpaces &Where) {
  Locator &Space =
      Role.SeesKernel && isKernel(Sample.Ip) ? Where.Kernel : Where.User;
  Place At = Space.locate(Sample.Ip);
  if (At.isInFile())
    IpSamples[{At.Object, At.Offset, 0}] += {.Taken = 1, .InHalf = IsInHalf};
  return At.isInFile();
}

void SampleFolder::addIp(const SampleView &Sample, EventRole Role,
                         SampleSpaces &Where) {
  begin(Sample, Role, Where);
  ++Totals.Entries;
  ++(addIpSample(Sample, Role, Where) ? Totals.Counted
     : isKernel(Sample.Ip)            ? Totals.Kernel
                                      : Totals.Unmapped);
}

void SampleFolder::addPlace(const SampleView &Sample, EventRole Role,
                            SampleSpaces &Where) {
  KernelSamples += isKernel(Sample.Ip);
  addIpSample(Sample, Role, Where);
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
