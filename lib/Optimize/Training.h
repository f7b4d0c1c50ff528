//===- Training.h - Samples the workload ----------------------------------===//
//
// Each run's recording goes through a pipe and is folded as it comes, so a long
// workload takes no more memory or disk than a short one.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_OPTIMIZE_TRAINING_H
#define ZBRS_LIB_OPTIMIZE_TRAINING_H

#include "TrainedProfile.h"

namespace zbrs {

Expected<ProfileSet> train(std::span<const Job> Jobs, Harness &Runs);

} // namespace zbrs

#endif // ZBRS_LIB_OPTIMIZE_TRAINING_H
