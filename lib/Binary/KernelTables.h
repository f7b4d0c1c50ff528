//===- KernelTables.h - The kernel's tables of places in its code ---------===//

#ifndef ZBRS_LIB_BINARY_KERNELTABLES_H
#define ZBRS_LIB_BINARY_KERNELTABLES_H

#include "zbrs/Binary/Binary.h"

namespace zbrs {

// In both, \p File is vmlinux or a module.

/// Returns them sorted by address.
Expected<std::vector<StaticBranch>> readStaticBranches(const ElfFile &File);

/// Returns the places at which code goes on after a fault that it has expected.
std::vector<InnerLabel> readFaultFixups(const ElfFile &File);

} // namespace zbrs

#endif // ZBRS_LIB_BINARY_KERNELTABLES_H
