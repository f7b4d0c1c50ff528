//===- Comparison.h - How alike two profiles are --------------------------===//
//
// The overlap of two profiles is the sum, over all edges, of the smaller of an
// edge's two shares: 1 if they are proportional, and 0 if they have no edge in
// common. Plain samples are compared by function.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_REPORT_COMPARISON_H
#define ZBRS_REPORT_COMPARISON_H

#include "zbrs/Profile/Profile.h"
#include "zbrs/Report/BinaryReport.h"

namespace zbrs {

struct ProfileDiff {
  struct Movement {
    std::string Name; ///< Demangled.
    std::string Symbol;
    /// The function's share of each profile's weight.
    double First;
    double Second;
  };

  std::string FirstPath;
  std::string SecondPath;
  bool IsPlain = false;
  double Overlap = 0;
  /// The largest change comes first.
  std::vector<Movement> Functions;
};

/// Both must have branches, or both plain samples.
ProfileDiff compareProfiles(const Profile &First, const Profile &Second,
                            size_t Top);

/// Returns the overlap of \p Half with the rest of \p Whole.
double overlapWithRest(const Profile &Half, const Profile &Whole);

/// Sets Data and Explanation by Judgement.HalfOverlap, which must be known,
/// and by the number of stretches of time that have samples.
void judgeAmount(Verdict &Judgement, uint64_t Stretches, bool IsPlain);

} // namespace zbrs

#endif // ZBRS_REPORT_COMPARISON_H
