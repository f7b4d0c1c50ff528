//===- CpuList.h - Sets of CPUs as Linux spells them ----------------------===//

#ifndef ZBRS_SUPPORT_CPULIST_H
#define ZBRS_SUPPORT_CPULIST_H

#include "zbrs/Support/LLVM.h"

#include <optional>
#include <vector>

namespace zbrs {

/// Reads a list such as "0-3,8". Returns nothing if it is malformed.
std::optional<std::vector<unsigned>> parseCpuRanges(StringRef List);

} // namespace zbrs

#endif // ZBRS_SUPPORT_CPULIST_H
