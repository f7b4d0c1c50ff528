//===- Verify.h - Compares the new binary with the original ---------------===//
//
// The workload names the original, perhaps deep inside a script or as a needed
// library. So it runs in a mount namespace where the binary under test lies
// over that path. Where the kernel forbids this, the words of the command that
// name the original are replaced. Either way, inotify must see the binary being
// opened, or one file could be timed against itself.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_OPTIMIZE_VERIFY_H
#define ZBRS_LIB_OPTIMIZE_VERIFY_H

#include "Job.h"

namespace zbrs {

/// Fails at once if the workload cannot be pointed at another binary.
Error checkCanVerify(const Job &Ctx);

/// Fails if the job's candidate behaves otherwise than the original.
Expected<Verification> verify(const Job &Ctx);

} // namespace zbrs

#endif // ZBRS_LIB_OPTIMIZE_VERIFY_H
