//===- Transcript.h - One run's output, as hashes of lines ----------------===//
//
// Output with too many lines to keep is hashed in blocks. A block ends at a
// line whose hash has its low bits clear, so an added line changes only its own
// block. A block that an earlier run lacked is also kept as single lines, so
// one varying timestamp among millions of lines can still be isolated.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_WORKLOAD_TRANSCRIPT_H
#define ZBRS_LIB_WORKLOAD_TRANSCRIPT_H

#include "zbrs/Support/LLVM.h"

#include <optional>
#include <string>
#include <unordered_set>
#include <vector>

namespace zbrs {

/// The hash of one line of output, or of a block of lines.
struct Passage {
  uint64_t Hash = 0;
  /// A hash of the line's words that contain no digit, so "took 3 ms" and "took
  /// 12 ms" have the same shape. It is 0 for a block.
  uint32_t Shape = 0;
  uint32_t Lines = 0;
};

using Passages = std::vector<Passage>;

struct Transcript {
  uint64_t Hash = 0; ///< The hash of the whole output.
  uint64_t Lines = 0;
  /// The whole output as lines or blocks. The last takes any over MaxPassages.
  Passages Coarse;
  /// Like Coarse, but each block that is not in the plan's KnownBlocks is
  /// expanded into its lines. Empty if that would exceed MaxPassages.
  Passages Fine;
  /// The first few lines, truncated and newline-terminated, for messages.
  std::string Excerpts;

  /// \p Line counts from 0.
  std::optional<StringRef> findExcerpt(uint64_t Line) const;
};

/// How to split output into lines or blocks for hashing. Two transcripts can be
/// compared only if they were made with the same plan.
struct TranscriptPlan {
  size_t MaxPassages;
  uint64_t BlockLines = 1; ///< Mean lines per block; a power of two.
  std::unordered_set<uint64_t> KnownBlocks{};
};

class Transcriber {
public:
  explicit Transcriber(const TranscriptPlan &Plan) : Plan(Plan) {}

  /// The result does not depend on how the output is split into calls.
  void add(StringRef Text);
  Transcript finish() &&;

private:
  void extendLine(StringRef Text);
  void endLine(StringRef Rest);
  void endBlock();

  const TranscriptPlan &Plan;
  Transcript Result;
  uint64_t LineHash = 0; ///< Hash of the part of the line already consumed.
  std::string Pending;
  std::string LineStart; ///< The excerpt of a line too long for Pending.
  Passage Block;
  Passages LinesOfBlock;
  bool HasFine = !Plan.KnownBlocks.empty();
};

uint64_t combineHashes(uint64_t First, uint64_t Second);

} // namespace zbrs

#endif // ZBRS_LIB_WORKLOAD_TRANSCRIPT_H
