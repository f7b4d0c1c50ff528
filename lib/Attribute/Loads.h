//===- Loads.h - From sampled loads to memory records ---------------------===//

#ifndef ZBRS_LIB_ATTRIBUTE_LOADS_H
#define ZBRS_LIB_ATTRIBUTE_LOADS_H

#include "zbrs/Attribute/Binary.h"
#include "zbrs/Counts/ObjectCounts.h"

namespace zbrs {

/// Adds to \p Parts, with their names, those of \p Loads that a function makes
/// from a data symbol.
Error addLoads(const Binary &Program, std::span<const CountedSite> Loads,
               ProfileParts &Parts);

} // namespace zbrs

#endif // ZBRS_LIB_ATTRIBUTE_LOADS_H
