//===- TakeCounts.cpp - From a folded recording to a set of counts --------===//

#include "zbrs/Aggregate/Fold.h"

#include "zbrs/PerfData/EventRole.h"

#include "llvm/ADT/STLExtras.h"

#include <cmath>

namespace zbrs {

static bool hasLoadEvent(const RecordingInfo &Info) {
  for (size_t I = 0; I < Info.Events->size(); ++I)
    if (roleOf(Info, I).IsLoads ||
        StringRef(Info.eventName(I)).contains("mem-loads"))
      return true;
  return false;
}

static SampleSplit describeSplit(const FoldedRecording &Recording) {
  SampleSplit Split{.Moments = Recording.Moments,
                    .Lookaheads = Recording.Info.countLookaheads().value_or(0),
                    .HasTimes = Recording.Info.Events->hasTimes(),
                    .HasEveryBranch = Recording.Info.hasEveryBranch()};
  for (auto [Samples, Entries] :
       llvm::zip(Recording.SamplesOfEvent, Recording.EntriesOfEvent)) {
    Split.Stacks += Entries ? Samples : 0;
    Split.Entries += Entries;
  }
  return Split;
}

CountSet takeCounts(FoldedRecording &Recording, bool HasIpSamples) {
  CountSet Unsorted{.Objects = std::move(Recording.Objects),
                    .Totals = Recording.Totals,
                    .HasLoadEvent = hasLoadEvent(Recording.Info),
                    .HasIpSamples = HasIpSamples,
                    .Split = describeSplit(Recording)};
  for (auto [Event, Samples] : llvm::enumerate(Recording.SamplesOfEvent))
    if (Samples)
      Unsorted.Events.insert(Recording.Info.eventName(Event));
  CountSet Counts;
  Counts.add(std::move(Unsorted));
  for (ObjectCounts &Object : Counts.Objects)
    Object.SquaredArrivals = uint64_t(
        std::min(std::ceil(std::pow(double(Object.arrivals()), 2) /
                           double(std::max<uint64_t>(Recording.Moments, 1))),
                 0x1p63));
  return Counts;
}

} // namespace zbrs
