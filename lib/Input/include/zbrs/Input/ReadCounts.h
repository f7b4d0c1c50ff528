//===- ReadCounts.h - From any inputs to one set of counts ----------------===//

#ifndef ZBRS_INPUT_READCOUNTS_H
#define ZBRS_INPUT_READCOUNTS_H

#include "zbrs/Counts/CountSet.h"
#include "zbrs/Elf/ElfFile.h"
#include "zbrs/Input/InputFile.h"
#include "zbrs/Support/Failure.h"

namespace zbrs {

struct ReadProgress {
  StringRef Path;
  uint64_t Bytes;
  uint64_t Size; ///< Zero if that is not known.
};

enum class SampleUse {
  Branches,
  Ips,    ///< Count where each sample was taken.
  Either, ///< Ips if there are no branches. The inputs must be no pipes.
};

struct InputOptions {
  SampleUse Use = SampleUse::Branches;
  bool Salvage = false;
  bool IgnoreLoads = false;
  /// Fill in InputCounts::Split, if all the inputs are recordings.
  bool SplitsHalves = false;
  /// Fill in CountSet::Recordings even for a single input.
  bool IdentifiesRecordings = false;
  /// If there is one, the inputs are BOLT's pre-aggregated text of this file.
  const ElfFile *PreaggregatedFor = nullptr;
  /// If there are any, only these processes count.
  std::vector<uint32_t> Pids;
  std::optional<uint64_t> MaxSamples;
  /// In place of the readers' own limit.
  std::optional<uint64_t> MaxMappings;
  /// Called often, from any one thread at a time. An error ends the reading.
  std::function<Error(const ReadProgress &)> OnProgress;
};

/// What it takes to tell whether there is enough data.
struct SampleSplit {
  CountSet Half;
  uint64_t Moments = 0;    ///< See FoldedRecording.
  uint64_t Lookaheads = 0; ///< See RecordingInfo.
  /// Those of the events that have branch stacks, whatever their weights.
  uint64_t Stacks = 0;
  uint64_t Entries = 0;
  bool HasTimes = true;
  bool HasEveryBranch = true;

  void add(SampleSplit Other);
};

struct InputCounts {
  CountSet Sum;
  bool IsPreaggregated = false;
  // Only recordings have these.
  std::optional<SampleSplit> Split;
  std::optional<uint64_t> LostRecords;
  /// Such as "branch stacks of cycles:u".
  std::vector<std::string> Sources;
};

/// Adds up recordings, perf-script text, counts files or pre-aggregated text,
/// in the caller's TBB arena. Each recording counts once. Fails if there is
/// nothing to count.
Expected<InputCounts> readCounts(std::span<const InputFile> Files,
                                 const InputOptions &Options,
                                 std::vector<Diagnostic> &Warnings);

/// What was left out before any binary was looked at, as plural phrases.
std::vector<std::pair<StringRef, uint64_t>>
listDropped(const CountSet &Sampled);

} // namespace zbrs

#endif // ZBRS_INPUT_READCOUNTS_H
