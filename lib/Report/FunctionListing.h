//===- FunctionListing.h - The inside of a function -----------------------===//

#ifndef ZBRS_LIB_REPORT_FUNCTIONLISTING_H
#define ZBRS_LIB_REPORT_FUNCTIONLISTING_H

#include "BranchCounter.h"

#include "zbrs/Report/BinaryReport.h"

namespace zbrs {

/// Disassembles the blocks of \p Id that ran, or the hottest if they are many.
/// \p Counts has one for each block.
std::vector<ListedBlock> listBlocks(const FlowProfile &Profile, FunctionId Id,
                                    std::span<const uint64_t> Counts,
                                    const BranchCounter &Branches,
                                    size_t MaxInstructions);

CallPartner describePartner(const Binary &Program, FunctionId Id,
                            uint64_t Count);

} // namespace zbrs

#endif // ZBRS_LIB_REPORT_FUNCTIONLISTING_H
