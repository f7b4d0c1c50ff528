//===- BareAddresses.h - Counts from text that has no mappings ------------===//

#ifndef ZBRS_LIB_INPUT_BAREADDRESSES_H
#define ZBRS_LIB_INPUT_BAREADDRESSES_H

#include "zbrs/Counts/CountSet.h"
#include "zbrs/Elf/ElfFile.h"

namespace zbrs {

/// Returns \p Sampled with its bare addresses turned into offsets in \p File,
/// or nothing if it has none. That is possible only if \p File always runs at
/// the addresses that it was linked for.
Expected<std::optional<CountSet>> placeBareAddresses(const CountSet &Sampled,
                                                     const ElfFile &File);

} // namespace zbrs

#endif // ZBRS_LIB_INPUT_BAREADDRESSES_H
