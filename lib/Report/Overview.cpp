//===- Overview.cpp - What a recording holds ------------------------------===//

#include "zbrs/Report/Overview.h"

#include "llvm/ADT/STLExtras.h"

namespace zbrs {

/// Files that a reader could not tell apart are listed as one.
static std::vector<Overview::Object>
listObjects(std::span<const ObjectCounts> Sampled) {
  std::map<std::pair<StringRef, BuildId>, Overview::Object> ByIdentity;
  for (const ObjectCounts &Counts : Sampled) {
    Overview::Object &Sum =
        ByIdentity
            .try_emplace({Counts.Path, Counts.Id},
                         Overview::Object{Counts.Path, Counts.Id})
            .first->second;
    uint64_t Samples = 0;
    for (const CountedSite &Site : Counts.IpSamples)
      Samples += Site.Count;
    Sum.Samples += Samples;
    Sum.BranchEntries += Counts.arrivals() - Samples;
  }
  std::vector<Overview::Object> Objects;
  llvm::append_range(Objects, llvm::make_second_range(ByIdentity));
  llvm::stable_sort(Objects, [](const auto &A, const auto &B) {
    return std::tie(A.BranchEntries, A.Samples) >
           std::tie(B.BranchEntries, B.Samples);
  });
  return Objects;
}

Overview makeOverview(const FoldedRecording &Recording) {
  Overview Result{.Samples = Recording.Totals.Samples,
                  .Lookaheads = Recording.Info.countLookaheads(),
                  .KernelSamples = Recording.KernelSamples,
                  .LostRecords = Recording.Info.LostRecords,
                  .Objects = listObjects(Recording.Objects)};
  for (auto [Event, Entries] : llvm::enumerate(Recording.EntriesOfEvent)) {
    Result.Events.push_back({Recording.Info.eventName(Event),
                             Recording.SamplesOfEvent[Event], Entries});
    Result.BranchEntries += Entries;
  }
  return Result;
}

} // namespace zbrs
