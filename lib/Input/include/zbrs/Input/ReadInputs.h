//===- ReadInputs.h - From files of any kind to what they hold ------------===//

#ifndef ZBRS_INPUT_READINPUTS_H
#define ZBRS_INPUT_READINPUTS_H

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
  /// Fill in CountSet::Recordings even for a single input.
  bool IdentifiesRecordings = false;
  /// If there is one, the inputs are BOLT's pre-aggregated text of this file.
  const ElfFile *PreaggregatedFor = nullptr;
  /// If there are any, only these processes count.
  std::vector<uint32_t> Pids;
  std::optional<uint64_t> MaxSamples;
  /// As in CountsSelection.
  std::optional<WallTime> Since;
  /// In place of the readers' own limit.
  std::optional<uint64_t> MaxMappings;
  /// Called often, from any one thread at a time. An error ends the reading.
  std::function<Error(const ReadProgress &)> OnProgress;
};

struct TextInput {
  InputFile File;
  /// Whether loadProfile() has taken it for any binary.
  bool IsUsed = false;
};

/// Says which files a recording has samples of, which the sum forgets.
struct RecordingContents {
  explicit RecordingContents(std::string Name) : Name(std::move(Name)) {}

  static size_t keyOf(const ObjectCounts &Object) {
    return llvm::hash_value(Object.Id.empty() ? StringRef(Object.Path)
                                              : asText(Object.Id.bytes()));
  }

  std::string Name;
  std::vector<size_t> Objects;
};

struct ProfileInputs {
  std::string Name; ///< Of them all, for messages; may be empty.
  size_t FileCount = 0;

  /// Of the recordings, perf-script text, counts files and pre-aggregated text.
  std::optional<CountSet> Sum;
  /// Empty if there is only one input.
  std::vector<RecordingContents> Recordings;
  bool IsPreaggregated = false;
  std::optional<uint64_t> LostRecords; ///< Only recordings have this.
  /// Such as "branch stacks of cycles:u".
  std::set<std::string> Sources;

  /// The ELF files that lie among the inputs, in a directory.
  std::vector<std::string> Binaries;

  /// fdata and YAML mean nothing without a binary, and so are not yet read.
  std::vector<TextInput> Texts;

  /// Says which of Texts fit no binary, once each has had its profile loaded.
  void warnOfUnused(std::vector<Diagnostic> &Warnings) const;
};

/// Adds up what can be, in the caller's TBB arena. Each recording counts once.
/// Fails if there is nothing to count.
Expected<ProfileInputs> readInputs(std::vector<InputFile> Files,
                                   const InputOptions &Options,
                                   std::vector<Diagnostic> &Warnings);

/// What was left out before any binary was looked at, as plural phrases.
std::vector<std::pair<StringRef, uint64_t>>
listDropped(const CountSet &Sampled);

} // namespace zbrs

#endif // ZBRS_INPUT_READINPUTS_H
