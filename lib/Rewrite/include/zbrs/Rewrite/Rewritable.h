//===- Rewritable.h - What llvm-bolt cannot take --------------------------===//

#ifndef ZBRS_REWRITE_REWRITABLE_H
#define ZBRS_REWRITE_REWRITABLE_H

#include "zbrs/Elf/ElfFile.h"

namespace zbrs {

/// Fails if no function of \p File can be moved safely.
Error checkRewritable(const ElfFile &File);

} // namespace zbrs

#endif // ZBRS_REWRITE_REWRITABLE_H
