//===- RecordingChecks.h - Whether a recording can give a profile ---------===//

#ifndef ZBRS_LIB_INPUT_RECORDINGCHECKS_H
#define ZBRS_LIB_INPUT_RECORDINGCHECKS_H

#include "zbrs/Aggregate/Fold.h"

namespace zbrs {

/// Fails, with the reason, if \p Recording has no user branch to count.
Error checkHasBranches(const FoldedRecording &Recording);

/// The same, for a fold of IP samples.
Error checkHasSamples(const FoldedRecording &Recording);

} // namespace zbrs

#endif // ZBRS_LIB_INPUT_RECORDINGCHECKS_H
