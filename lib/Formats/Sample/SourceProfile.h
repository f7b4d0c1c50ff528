//===- SourceProfile.h - Counts by function and line, for a compiler ------===//

#ifndef ZBRS_LIB_FORMATS_SAMPLE_SOURCEPROFILE_H
#define ZBRS_LIB_FORMATS_SAMPLE_SOURCEPROFILE_H

#include "zbrs/Formats/OutputFormat.h"

namespace zbrs {

/// OutputFormat::write() for a compiler. The offsets of each profile must be
/// those of its own binary, even if BOLT wrote that.
Expected<size_t>
writeSourceProfile(const OutputFormat &Format,
                   llvm::ArrayRef<const FlowProfile *> Profiles,
                   std::span<const std::string> DebugDirectories,
                   raw_ostream &OS, std::vector<Diagnostic> &Warnings);

} // namespace zbrs

#endif // ZBRS_LIB_FORMATS_SAMPLE_SOURCEPROFILE_H
