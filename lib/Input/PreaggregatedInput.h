//===- PreaggregatedInput.h - From pre-aggregated text to counts ----------===//

#ifndef ZBRS_LIB_INPUT_PREAGGREGATEDINPUT_H
#define ZBRS_LIB_INPUT_PREAGGREGATEDINPUT_H

#include "zbrs/Binary/Binary.h"
#include "zbrs/Input/ReadInputs.h"

namespace zbrs {

/// Returns the sum of \p Files, as one object with the path and build id of
/// InputOptions::PreaggregatedFor. Fails if they have nothing to count.
Expected<CountSet> readPreaggregatedInputs(std::span<const InputFile> Files,
                                           const InputOptions &Options);

/// Fails unless \p Counts, the one object of such a sum, can be of \p Program.
Error checkPreaggregated(const ObjectCounts &Counts, const Binary &Program,
                         bool ImputesRuns);

} // namespace zbrs

#endif // ZBRS_LIB_INPUT_PREAGGREGATEDINPUT_H
