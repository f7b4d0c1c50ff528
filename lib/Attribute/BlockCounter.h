//===- BlockCounter.h - From records to counts by block -------------------===//
//
// Does what llvm-bolt does when it reads fdata, so that both formats give it
// the same counts.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_ATTRIBUTE_BLOCKCOUNTER_H
#define ZBRS_LIB_ATTRIBUTE_BLOCKCOUNTER_H

#include "zbrs/Attribute/Cfg.h"
#include "zbrs/Profile/BlockProfile.h"

namespace zbrs {

/// Returns BOLT's number for each function, by FunctionId.
std::vector<uint32_t> numberFunctions(const Binary &Program);

/// The records of \p Parts name functions by FunctionId, which also indexes
/// \p Graphs. Each of those functions needs a graph with hashes.
BlockProfile countBlocks(const Binary &Program,
                         std::span<const std::unique_ptr<Cfg>> Graphs,
                         const ProfileParts &Parts);

} // namespace zbrs

#endif // ZBRS_LIB_ATTRIBUTE_BLOCKCOUNTER_H
