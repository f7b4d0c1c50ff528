//===- Resources.h - Memory, threads and files of a batch tool ------------===//

#ifndef ZBRS_TOOLS_COMMON_RESOURCES_H
#define ZBRS_TOOLS_COMMON_RESOURCES_H

#include "zbrs/Support/LLVM.h"

namespace zbrs {

/// Each stage of a job frees what the next needs again, and to get that from
/// the kernel anew costs a tenth of the time.
void keepFreedMemory();

/// From now on, running out of memory or of threads, a mapped file that
/// shrinks, and a crash end the process with a message and the status 1, and
/// remove its temporary files.
void exitOnFatalFault(StringRef Tool);

/// The same, and a write past the limit on file size fails with an error. That
/// setting is inherited, so this is for tools that run no workload.
void exitOnLackOfResources(StringRef Tool);

} // namespace zbrs

#endif // ZBRS_TOOLS_COMMON_RESOURCES_H
