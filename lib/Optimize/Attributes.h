//===- Attributes.h - Gives an output its input's mode and owner ----------===//

#ifndef ZBRS_LIB_OPTIMIZE_ATTRIBUTES_H
#define ZBRS_LIB_OPTIMIZE_ATTRIBUTES_H

#include "zbrs/Optimize/Optimize.h"

#include "llvm/Support/FileSystem.h"

namespace zbrs {

/// Gives \p Output the permissions of \p Input. If it \p Replaces that file, it
/// also gets the owner, the set-id bits and the extended attributes, which hold
/// capabilities and ACLs. What cannot be kept is a warning.
Error copyAttributes(const std::string &Input,
                     const llvm::sys::fs::file_status &Status,
                     const std::string &Output, bool Replaces,
                     const JobHooks &Hooks);

} // namespace zbrs

#endif // ZBRS_LIB_OPTIMIZE_ATTRIBUTES_H
