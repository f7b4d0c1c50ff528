//===- PropellerWriter.h - Propeller's profiles, for Clang and lld --------===//
//
// The cc file gives the order of each function's blocks, and Clang moves those
// that it lacks to NAME.cold (BasicBlockSectionsProfileReader). The ld file
// gives the order of the symbols.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_FORMATS_PROPELLER_PROPELLERWRITER_H
#define ZBRS_LIB_FORMATS_PROPELLER_PROPELLERWRITER_H

#include "zbrs/Formats/OutputFormat.h"

namespace zbrs {

/// OutputFormat::write() for Propeller.
Expected<size_t> writeForPropeller(
    const OutputFormat &Format, llvm::ArrayRef<const FlowProfile *> Profiles,
    std::span<const std::string> DebugDirectories, StringRef Prefix,
    OutputFormat::FileWriter WriteFile, std::vector<Diagnostic> &Warnings);

} // namespace zbrs

#endif // ZBRS_LIB_FORMATS_PROPELLER_PROPELLERWRITER_H
