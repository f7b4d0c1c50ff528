//===- PreaggregatedInput.h - From pre-aggregated text to counts ----------===//

#ifndef ZBRS_LIB_INPUT_PREAGGREGATEDINPUT_H
#define ZBRS_LIB_INPUT_PREAGGREGATEDINPUT_H

#include "zbrs/Binary/Binary.h"
#include "zbrs/Input/ObjectMatch.h"
#include "zbrs/Input/ReadCounts.h"

namespace zbrs {

/// Returns the sum of \p Files, as one object with the path and build id of
/// InputOptions::PreaggregatedFor. Fails if they have nothing to count.
Expected<CountSet> readPreaggregatedInputs(std::span<const InputFile> Files,
                                           const InputOptions &Options);

/// Returns the one object of such a \p Sum, if it can be of \p Program.
Expected<SharedCounts>
takePreaggregated(const CountSet &Sum, const Binary &Program, bool ImputesRuns);

} // namespace zbrs

#endif // ZBRS_LIB_INPUT_PREAGGREGATEDINPUT_H
