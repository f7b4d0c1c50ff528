//===- PreaggregatedInput.h - From pre-aggregated text to counts ----------===//

#ifndef ZBRS_LIB_DRIVER_PREAGGREGATEDINPUT_H
#define ZBRS_LIB_DRIVER_PREAGGREGATEDINPUT_H

#include "zbrs/Driver/Convert.h"
#include "zbrs/Elf/ElfFile.h"

namespace zbrs {

/// Returns the sum of the inputs, as one object with the path and build id of
/// \p File. Fails if they have nothing to count.
Expected<CountSet> readPreaggregatedInputs(const ConvertOptions &Options,
                                           const ElfFile &File);

} // namespace zbrs

#endif // ZBRS_LIB_DRIVER_PREAGGREGATEDINPUT_H
