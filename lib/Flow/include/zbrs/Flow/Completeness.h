//===- Completeness.h - Whether a profile has enough data -----------------===//

#ifndef ZBRS_FLOW_COMPLETENESS_H
#define ZBRS_FLOW_COMPLETENESS_H

#include "zbrs/Flow/FlowProfile.h"

namespace zbrs {

struct Completeness {
  enum class Amount { Unknown, TooLittle, Marginal, Enough };

  Amount Data = Amount::Unknown;
  /// What Data rests on, and what to do about it, as whole sentences.
  std::string Explanation;
  /// The overlap of the profiles of two halves of the samples, from 0 to 1.
  std::optional<double> HalfOverlap;
  /// The estimated share of execution on edges that the profile lacks.
  std::optional<double> Unseen;
  /// About how many times the data it takes to have enough, if that is more.
  std::optional<uint64_t> TimesNeeded;
};

/// Returns "unknown", "too little", "marginal" or "enough".
const char *nameOf(Completeness::Amount Data);

/// \p Half is the profile of about half the samples of \p Whole. The samples
/// show \p Moments independent points of the workload, and have stacks of \p
/// Depth entries on average.
Completeness estimateCompleteness(const FlowProfile &Whole,
                                  const FlowProfile &Half, uint64_t Moments,
                                  double Depth);

} // namespace zbrs

#endif // ZBRS_FLOW_COMPLETENESS_H
