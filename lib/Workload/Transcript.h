//===- Transcript.h - One run's output, as hashes of lines ----------------===//
//
// Output with more lines than can be kept is hashed in blocks. A block ends at
// a line whose hash has its low bits clear, so an added line changes only its
// own block. A block that an earlier run did not have is also kept as single
// lines. So a time among millions of lines is still told from its neighbours.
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

/// A line, or a block of lines.
struct Passage {
  uint64_t Hash = 0;
  /// A hash of a line's words that have no digit, so "took 3 ms" and "took 12
  /// ms" have one shape. A block has none, which is 0.
  uint32_t Shape = 0;
  uint32_t Lines = 0;
};

using Passages = std::vector<Passage>;

struct Transcript {
  uint64_t Hash = 0; ///< Of all the output.
  uint64_t Lines = 0;
  /// All the output. What exceeds the plan's limit is part of the last one.
  Passages Coarse;
  /// The same, with the lines of each block that the plan does not know in the
  /// place of that block. Empty if they would exceed the limit.
  Passages Fine;
  /// The starts of the first lines, each with a newline.
  std::string Excerpts;

  /// \p Line counts from 0.
  std::optional<StringRef> findExcerpt(uint64_t Line) const;
};

/// How to divide output. Only transcripts of one plan can be compared.
struct TranscriptPlan {
  size_t MaxPassages;
  uint64_t BlockLines = 1; ///< The mean; a power of two.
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
  uint64_t LineHash = 0; ///< Of the part of the line that has left Pending.
  std::string Pending;
  std::string LineStart; ///< Set once a part of the line has left Pending.
  Passage Block;
  Passages LinesOfBlock;
  bool HasFine = !Plan.KnownBlocks.empty();
};

uint64_t combineHashes(uint64_t First, uint64_t Second);

} // namespace zbrs

#endif // ZBRS_LIB_WORKLOAD_TRANSCRIPT_H
