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
};

/// Returns "unknown", "too little", "marginal" or "enough".
const char *nameOf(Completeness::Amount Data);

/// \p Half is the profile of about half the samples of \p Whole, and \p
/// Stretches is the number of stretches of time in which those were taken.
Completeness estimateCompleteness(const FlowProfile &Whole,
                                  const FlowProfile &Half, uint64_t Stretches);

} // namespace zbrs

#endif // ZBRS_FLOW_COMPLETENESS_H
