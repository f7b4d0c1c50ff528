//===- OutputHistory.h - One output, in every run of two binaries ---------===//

#ifndef ZBRS_LIB_WORKLOAD_OUTPUTHISTORY_H
#define ZBRS_LIB_WORKLOAD_OUTPUTHISTORY_H

#include "Transcript.h"

#include <array>
#include <memory>

namespace zbrs {

enum Variant : uint8_t { Old, New };

struct OutputVerdict {
  /// How many new-binary runs changed output that the old binary kept constant.
  size_t OddRuns = 0;
  std::string Difference; ///< Describes the first such change.
  bool Varies = false;    ///< The old binary's runs differ among themselves.
  uint64_t Lines = 0;     ///< The line count of the longest old-binary run.
  uint64_t ComparedLines = 0;
  bool ComparesOrder = true;
};

class OutputHistory {
public:
  /// \p MaxPassages bounds memory: a distinct run takes up to 32 bytes for each
  /// line or block of lines. The default suits a stream or a single file.
  explicit OutputHistory(size_t MaxPassages = 1 << 17) : Plan{MaxPassages} {}

  /// The plan with which the next run's output must be transcribed.
  const TranscriptPlan &plan() const { return Plan; }
  /// \p Run is nullopt if the run did not write the file.
  void addRun(Variant Which, std::optional<Transcript> Run);
  /// Whether the old binary must run again before the new one does, because its
  /// first output was too long to keep and served only to choose a block size.
  bool needsOldRun() const { return Plan.BlockLines > 1 && Runs[Old].empty(); }

  size_t countRuns(Variant Which) const { return Runs[Which].size(); }
  size_t countUnwritten(Variant Which) const;
  bool isNeverWritten(Variant Which) const {
    return countUnwritten(Which) == countRuns(Which);
  }

  OutputVerdict judge() const;

private:
  using RunList = std::vector<const Transcript *>;
  RunList listWritten(Variant Which) const;
  RunList selectFine(const RunList &From) const;

  TranscriptPlan Plan;
  /// Indexed by Variant. Equal outputs share a transcript; null means no file.
  std::array<std::vector<std::shared_ptr<const Transcript>>, 2> Runs;
};

} // namespace zbrs

#endif // ZBRS_LIB_WORKLOAD_OUTPUTHISTORY_H
