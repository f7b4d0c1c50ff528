//===- CountsBody.h - The compressed part of a counts file ----------------===//

#ifndef ZBRS_LIB_COUNTS_COUNTSBODY_H
#define ZBRS_LIB_COUNTS_COUNTSBODY_H

#include "zbrs/Counts/CountSet.h"

#include <optional>

namespace zbrs {

/// Encodes all but the recordings.
std::string encodeBody(const CountSet &Counts, bool WithSplit);

/// Returns nothing if \p Body is malformed. Memory is linear in its size.
std::optional<CountSet> decodeBody(Bytes Body, bool HasSplit);

} // namespace zbrs

#endif // ZBRS_LIB_COUNTS_COUNTSBODY_H
