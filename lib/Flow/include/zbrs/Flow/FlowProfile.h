//===- FlowProfile.h - Counts on a binary's own graphs --------------------===//
//
// Every output format and every report is a function of this value, which knows
// none of them. Its lists are in no order, and may have a key more than once.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_FLOW_FLOWPROFILE_H
#define ZBRS_FLOW_FLOWPROFILE_H

#include "zbrs/Binary/GraphSet.h"
#include "zbrs/Flow/AttributionStats.h"
#include "zbrs/Flow/Verdict.h"

#include "llvm/ADT/STLExtras.h"

namespace zbrs {

/// Either end may lie in another file, and is then unknown.
struct EdgeCount {
  CodeLocation From;
  CodeLocation To;
  uint64_t Count;
  uint64_t Mispredicted = 0;
  uint64_t InHalf = 0; ///< See SampleSplit.

  /// Such an edge may also be an exception that reaches its landing pad.
  bool isReturnFromOutside() const { return !From.isKnown() && To.Offset; }
};

/// Code of one function that ran straight through, with no branch taken.
struct RunCount {
  CodeLocation Start;
  uint32_t End; ///< The offset of its last instruction.
  bool IsAfterReturn;
  bool IsFromOutside; ///< The branch before it was in another function.
  uint64_t Count;
  /// Of the branch at Start, if that was sampled by itself and not taken.
  uint64_t Mispredicted = 0;
  uint64_t InHalf = 0;
};

/// How often the program was found at an instruction.
struct SampleCount {
  CodeLocation At;
  uint64_t Count;
  uint64_t InHalf = 0;
};

struct LoadCount {
  CodeLocation At;
  std::string Symbol; ///< Of the data, and named as functions are.
  uint32_t Offset;    ///< In that symbol.
  uint64_t Count;
};

struct FlowProfile {
  /// Has the graph of each function that an edge or a run names.
  GraphSet *Graphs = nullptr;

  /// Taken jumps and calls. A profile that was read from text has its
  /// fall-throughs here too, and no returns or runs.
  std::vector<EdgeCount> Branches;
  /// What the runs add up to: from the end of a block to the start of the next.
  std::vector<EdgeCount> FallThroughs;
  std::vector<EdgeCount> Returns;
  std::vector<RunCount> Runs;

  /// A profile has either these or all of the above.
  std::vector<SampleCount> IpSamples;
  std::vector<LoadCount> Loads;

  /// The names of the events that took the samples.
  std::vector<std::string> Events;
  AttributionStats Stats;
  /// BOLT wrote the binary, and the offsets are those of the file that it read.
  bool IsTranslated = false;
  /// Some counts came through the BAT note of an optimised file. The source of
  /// an edge may then be the start of its block, and not a branch.
  bool HasBlockSources = false;
  /// If not, a count of 0 mispredictions means "unknown".
  bool HasMispredicts = false;
  Verdict Quality;
  /// If BOLT wrote the binary and this is how it ran, the translated profile.
  std::shared_ptr<const FlowProfile> Original;

  const Binary &program() const { return Graphs->program(); }
  /// The profile of the file that llvm-bolt is to be given.
  const FlowProfile &original() const { return Original ? *Original : *this; }
  bool hasRuns() const { return !Runs.empty(); }
  bool hasIpSamples() const { return !IpSamples.empty(); }
  /// With IP samples the counts of edges are guesses, and with too few branches
  /// hot code looks cold. Either can give a slower layout than the compiler's.
  bool canGuideBlocks() const {
    return !hasIpSamples() &&
           Quality.Amount.Data != Completeness::Level::TooLittle;
  }
  bool empty() const {
    return Branches.empty() && FallThroughs.empty() && IpSamples.empty();
  }

  /// The edges of the control-flow graphs and of the call graph.
  auto edges() const {
    return llvm::concat<const EdgeCount>(Branches, FallThroughs);
  }

  /// Returns those that an edge or an IP sample names, sorted.
  std::vector<FunctionId> listFunctions() const;

  /// Returns, by FunctionId, the sum of the IP samples in each function and of
  /// the edges that touch it. A call counts for both of its functions, or a
  /// leaf would seem never to run.
  std::vector<uint64_t> weighFunctions() const;
  /// The sum of those weights.
  uint64_t weight() const;

  /// Adds the counts of \p Other, which is of the same binary. The sum has runs
  /// only if both had. Quality is left to the caller.
  void add(FlowProfile Other);

  /// Returns edges() in the one form that all formats can express: an edge
  /// within a function starts at the last instruction of its block, and the
  /// returns from other files are left out.
  std::vector<EdgeCount> listBlockEdges() const;

  /// Empty if the offsets of \p Id are not those of any graph.
  const Cfg &graphOf(FunctionId Id) const;
};

/// Adds up the edges that have the same ends. They are sorted by the \p Ranks
/// of their functions, or else by FunctionId, and then by offset.
void coalesce(std::vector<EdgeCount> &Edges,
              std::span<const uint32_t> Ranks = {});

} // namespace zbrs

#endif // ZBRS_FLOW_FLOWPROFILE_H
