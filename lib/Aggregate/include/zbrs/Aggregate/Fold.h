//===- Fold.h - From a recording to counts by file offset -----------------===//
//
// The fold opens no ELF file. It runs in the caller's TBB arena, and its result
// does not depend on the number of threads.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_AGGREGATE_FOLD_H
#define ZBRS_AGGREGATE_FOLD_H

#include "zbrs/Counts/CountSet.h"
#include "zbrs/PerfData/Reader.h"

namespace zbrs {

struct FoldOptions {
  ReadOptions Read;
  /// Count where each sample was taken, and not its branches.
  bool CountsIps = false;
  /// Besides the branches, count where each sample was taken. Totals are still
  /// those of the branches.
  bool WithPlaces = false;
  /// If there are any, only these processes count.
  std::vector<uint32_t> Pids;
  std::optional<uint64_t> MaxSamples;
  /// Is told now and then how many bytes have been read. An error ends the
  /// fold.
  std::function<Error(uint64_t)> OnProgress;
  /// Is told now and then how many traces and mappings of generated code are in
  /// memory. Nothing else grows with the length of a recording.
  std::function<void(size_t)> OnSize;
  /// The bytes of samples that may wait in memory for their mappings.
  size_t BacklogBudget = 128 << 20;
};

struct FoldedRecording {
  /// One for each sampled file, in the order of their first mappings.
  std::vector<ObjectCounts> Objects;
  Stats Totals;
  /// By index into the events of Info.
  std::vector<uint64_t> SamplesOfEvent;
  /// The entries of its branch stacks, whether they are of use or not.
  std::vector<uint64_t> EntriesOfEvent;
  /// With FoldOptions::WithPlaces, the samples that were taken in the kernel.
  uint64_t KernelSamples = 0;
  /// The sum of a hash of the time and process of each sample.
  uint64_t SampleHash = 0;
  static constexpr size_t MaxMoments = 1000;
  /// The samples that are independent of each other, up to MaxMoments.
  uint64_t Moments = 0;
  RecordingInfo Info;
};

/// Errors and warnings leave it to the caller to name \p Path.
Expected<FoldedRecording> foldRecording(StringRef Path,
                                        const FoldOptions &Options);

/// Moves the objects of \p Recording into a set, which names no recording yet.
CountSet takeCounts(FoldedRecording &Recording, bool HasIpSamples);

} // namespace zbrs

#endif // ZBRS_AGGREGATE_FOLD_H
