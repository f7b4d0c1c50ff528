//===- Ibs.h - The branch in an AMD IBS op sample -------------------------===//

#ifndef ZBRS_PERFDATA_IBS_H
#define ZBRS_PERFDATA_IBS_H

#include "zbrs/Counts/Address.h"
#include "zbrs/Support/ByteCursor.h"

#include <optional>

namespace zbrs {

struct SingleBranch {
  RuntimeAddress From;
  std::optional<RuntimeAddress> To; ///< Nothing if it was not taken.
  bool IsMispredicted;
};

/// Returns nothing if the raw data of a sample shows no retired branch.
std::optional<SingleBranch> parseIbsBranch(Bytes Raw);

} // namespace zbrs

#endif // ZBRS_PERFDATA_IBS_H
