//===- AtomicOutput.h - Output that appears whole or not at all -----------===//

#ifndef ZBRS_SUPPORT_ATOMICOUTPUT_H
#define ZBRS_SUPPORT_ATOMICOUTPUT_H

#include "zbrs/Support/LLVM.h"

#include "llvm/ADT/STLFunctionalExtras.h"

namespace zbrs {

/// Replaces the file at \p Path with what \p Write produces. On any failure an
/// earlier file stays as it was. A symbolic link is followed; a device or a
/// FIFO is written in place; "-" is standard output.
Error writeAtomically(StringRef Path,
                      llvm::function_ref<void(raw_ostream &)> Write);

} // namespace zbrs

#endif // ZBRS_SUPPORT_ATOMICOUTPUT_H
