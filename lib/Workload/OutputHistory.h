//===- OutputHistory.h - One output, in every run of two binaries ---------===//

#ifndef ZBRS_LIB_WORKLOAD_OUTPUTHISTORY_H
#define ZBRS_LIB_WORKLOAD_OUTPUTHISTORY_H

#include "Transcript.h"

#include <array>
#include <memory>

namespace zbrs {

enum Variant : uint8_t { Old, New };

struct OutputVerdict {
  /// In how many runs the new binary changed what the old one never did.
  size_t OddRuns = 0;
  std::string Difference; ///< A line for a note, on the first of those.
  bool Varies = false;    ///< Among the old binary's runs.
  uint64_t Lines = 0;     ///< In the longest of those.
  uint64_t ComparedLines = 0;
  bool ComparesOrder = true;
};

class OutputHistory {
public:
  /// A run that differs from the others takes 16 bytes a passage, at most
  /// twice. The default is for a stream or a single file.
  explicit OutputHistory(size_t MaxPassages = 1 << 17) : Plan{MaxPassages} {}

  /// The transcript of the next run must be made by this.
  const TranscriptPlan &plan() const { return Plan; }
  /// \p Run is nothing if it did not write the file.
  void addRun(Variant Which, std::optional<Transcript> Run);
  /// Whether the first run was too long to keep, and served only to make the
  /// plan. The old binary must then run again before the new one does.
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
  /// By variant. Equal runs share a transcript, and an unwritten one is null.
  std::array<std::vector<std::shared_ptr<const Transcript>>, 2> Runs;
};

} // namespace zbrs

#endif // ZBRS_LIB_WORKLOAD_OUTPUTHISTORY_H
