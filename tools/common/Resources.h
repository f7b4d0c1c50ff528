//===- Resources.h - Memory, threads and files of a batch tool ------------===//

#ifndef ZBRS_TOOLS_COMMON_RESOURCES_H
#define ZBRS_TOOLS_COMMON_RESOURCES_H

#include "zbrs/Support/LLVM.h"

namespace zbrs {

/// Each stage of a job frees what the next needs again, and to get that from
/// the kernel anew costs a tenth of the time.
void keepFreedMemory();

/// From now on, running out of memory or of threads, and a mapped file that
/// shrinks, end the process with a message and the status 1. Outputs have no
/// name until they are whole, so there is nothing to clean up.
void exitOnLackOfResources(StringRef Tool);

} // namespace zbrs

#endif // ZBRS_TOOLS_COMMON_RESOURCES_H
