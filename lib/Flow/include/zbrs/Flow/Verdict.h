//===- Verdict.h - How far a profile can be trusted -----------------------===//

#ifndef ZBRS_FLOW_VERDICT_H
#define ZBRS_FLOW_VERDICT_H

#include "zbrs/Support/LLVM.h"

#include <optional>
#include <string>
#include <vector>

namespace zbrs {

struct FlowProfile;

/// A build whose counts are in a profile.
struct SourceBuild {
  /// Of the build, or of the input that has its counts; empty for the profile's
  /// own binary.
  std::string Name;
  /// The counts, by what became of them.
  double Exact = 0; ///< The function, or both ends of the edge, look the same.
  double Inferred = 0; ///< The code has changed there.
  double Lost = 0;     ///< The function is gone, or cannot be recognised.
  /// Whether the code differs, so that the counts had to be carried over.
  bool IsCarried = false;

  void operator+=(const SourceBuild &Other) {
    Exact += Other.Exact;
    Inferred += Other.Inferred;
    Lost += Other.Lost;
    IsCarried |= Other.IsCarried;
  }
  double total() const { return Exact + Inferred + Lost; }
  /// Such as "90.0% matched exactly, 9.0% was inferred, 1.0% was lost".
  std::string describeMatch() const;
};

/// Whether a profile has enough data.
struct Completeness {
  enum class Level { Unknown, TooLittle, Marginal, Enough };

  Level Data = Level::Unknown;
  /// What Data rests on, and what to do about it, as whole sentences.
  std::string Explanation;
  /// The overlap of the profiles of two halves of the samples, from 0 to 1.
  std::optional<double> HalfOverlap;
  /// The estimated share of execution on edges that the profile lacks.
  std::optional<double> Unseen;
  /// About how many times the data it takes to have enough, if that is more.
  std::optional<uint64_t> TimesNeeded;

  /// Returns a line with Data and Explanation.
  std::string describe() const;
};

struct Verdict {
  Completeness Amount{};
  /// Such as "branch stacks of cycles:u", or "an fdata profile of branches".
  std::string Source;
  std::vector<SourceBuild> Builds;
  /// What was left out, as a plural phrase, and how much of it.
  std::vector<std::pair<StringRef, uint64_t>> Dropped;

  // Only recordings and counts files give the following.
  std::optional<uint64_t> Samples;
  /// Of the soft source, which cuts each into many samples.
  std::optional<uint64_t> Lookaheads;
  std::optional<uint64_t> LostRecords;
  /// The share of the recorded entries that lead into the binary, from 0 to 1.
  std::optional<double> ShareInside;

  /// Returns a line for each of the largest builds, or none if there is only
  /// the binary's own.
  std::vector<std::string> describeBuilds() const;
};

/// Returns "unknown", "too little", "marginal" or "enough".
const char *nameOf(Completeness::Level Data);

/// Judges the amount of data by how far the two halves of the samples agree. No
/// edge may be in \p Profile twice. The samples show \p Moments independent
/// points of the workload, and have stacks of \p Depth entries on average.
Completeness estimateCompleteness(const FlowProfile &Profile, uint64_t Moments,
                                  double Depth);

/// Fewer moments of a run can agree by chance, as when all fall in one loop.
constexpr uint64_t MinMoments = 30;

/// With no samples to judge by, a profile of less weight than this is too
/// little.
constexpr uint64_t LeastWeight = 10'000;

} // namespace zbrs

#endif // ZBRS_FLOW_VERDICT_H
