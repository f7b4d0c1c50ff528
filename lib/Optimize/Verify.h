//===- Verify.h - Compares the new binary with the original ---------------===//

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
