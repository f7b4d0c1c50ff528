//===- KernelSearch.h - Finds vmlinux and the modules that ran ------------===//

#ifndef ZBRS_INPUT_KERNELSEARCH_H
#define ZBRS_INPUT_KERNELSEARCH_H

#include "zbrs/Binary/GraphSet.h"
#include "zbrs/Counts/CountSet.h"
#include "zbrs/Support/Failure.h"

namespace zbrs {

/// Opens a file for each part of the kernel that \p Sampled has, and that is
/// not among \p Known. Each of \p Paths is a file or a directory. It goes by
/// their names, so of thousands of modules only those few are read. vmlinux
/// comes first.
Expected<std::vector<LoadedBinary>>
findKernelFiles(llvm::ArrayRef<std::string> Paths, const CountSet &Sampled,
                llvm::ArrayRef<LoadedBinary> Known,
                std::vector<Diagnostic> &Warnings);

} // namespace zbrs

#endif // ZBRS_INPUT_KERNELSEARCH_H
