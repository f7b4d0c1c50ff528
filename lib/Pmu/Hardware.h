//===- Hardware.h - The sources that a machine has ------------------------===//

#ifndef ZBRS_LIB_PMU_HARDWARE_H
#define ZBRS_LIB_PMU_HARDWARE_H

#include "zbrs/Pmu/Machine.h"

namespace zbrs {

/// Whether the kernel shows a branch stack.
bool hasStack(const Machine &Host);

/// Whether the processor has one, even if the kernel lacks its driver.
bool hasBranchHardware(const Machine &Host);

/// Describes a hardware source as \p Host has it, or says why it is missing.
Expected<std::string> findHardware(SourceKind Source, const Machine &Host);

} // namespace zbrs

#endif // ZBRS_LIB_PMU_HARDWARE_H
