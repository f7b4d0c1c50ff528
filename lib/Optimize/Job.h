//===- Job.h - What the steps of an optimisation share --------------------===//

#ifndef ZBRS_LIB_OPTIMIZE_JOB_H
#define ZBRS_LIB_OPTIMIZE_JOB_H

#include "RepeatedInput.h"

#include "zbrs/Optimize/Optimize.h"

namespace zbrs {

struct Job {
  const OptimizeOptions &Options;
  const OptimizeHooks &Hooks;
  RepeatedInput &Input;
  StringRef BinaryContents;
  /// A private directory, which goes when the job ends.
  std::string Scratch;
  /// Where the output is until it has passed every check.
  std::string Candidate;

  std::string scratchFile(const Twine &Name) const {
    return (Scratch + "/" + Name).str();
  }
};

} // namespace zbrs

#endif // ZBRS_LIB_OPTIMIZE_JOB_H
