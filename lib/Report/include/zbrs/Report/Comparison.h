//===- Comparison.h - How alike two profiles are --------------------------===//
//
// See Overlap.h for the measure. IP samples are compared by function.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_REPORT_COMPARISON_H
#define ZBRS_REPORT_COMPARISON_H

#include "zbrs/Flow/FlowProfile.h"
#include "zbrs/Formats/Bolt/FdataProfile.h"
#include "zbrs/Report/Names.h"

namespace zbrs {

struct ProfileDiff {
  struct Movement {
    FunctionName Name;
    /// The function's share of each profile's weight.
    double First;
    double Second;
  };

  std::string FirstPath;
  std::string SecondPath;
  bool HasIpSamples = false;
  double Overlap = 0;
  /// The largest change comes first.
  std::vector<Movement> Functions;
};

/// Both must have branches, or both IP samples. They are matched by name, so
/// this needs no binary.
ProfileDiff compareProfiles(const FdataProfile &First,
                            const FdataProfile &Second, size_t Top);

/// Returns what every format keeps of \p Profile, so that the format that it
/// came from makes no difference.
FdataProfile makeComparable(const FlowProfile &Profile);

} // namespace zbrs

#endif // ZBRS_REPORT_COMPARISON_H
