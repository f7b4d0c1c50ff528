//===- Advice.h - What would make the output faster still -----------------===//
//
// Each step has been measured to pay, after llvm-bolt, on a program of the
// gallery; docs/performance.md has the figures.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_OPTIMIZE_ADVICE_H
#define ZBRS_LIB_OPTIMIZE_ADVICE_H

#include "zbrs/Flow/FlowProfile.h"
#include "zbrs/Input/BinarySearch.h"

namespace zbrs {

struct NextStep {
  /// The share of the workload's branches that the step concerns.
  double Share;
  /// The measurement, and then what to do.
  std::string Text;
};

/// Returns a step for each file outside \p Known that did much of the work.
std::vector<NextStep> adviseOnOtherFiles(const CountSet &Sampled,
                                         std::span<const NamedBuild> Known);

/// Returns the steps that would make the calls in \p Profile cheaper.
std::vector<NextStep> adviseOnCalls(const FlowProfile &Profile);

/// Returns the texts of the few \p Steps that concern the most work.
std::vector<std::string> chooseSteps(std::vector<NextStep> Steps);

} // namespace zbrs

#endif // ZBRS_LIB_OPTIMIZE_ADVICE_H
