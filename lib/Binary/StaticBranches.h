//===- StaticBranches.h - Reads the kernel's table of static branches -----===//

#ifndef ZBRS_LIB_BINARY_STATICBRANCHES_H
#define ZBRS_LIB_BINARY_STATICBRANCHES_H

#include "zbrs/Binary/Binary.h"

namespace zbrs {

/// Returns them sorted by address. \p File is vmlinux or a module.
Expected<std::vector<StaticBranch>> readStaticBranches(const ElfFile &File);

} // namespace zbrs

#endif // ZBRS_LIB_BINARY_STATICBRANCHES_H
