//===- Pointers.h - Mends pointers to code, and the loader's tables -------===//

#ifndef ZBRS_LIB_REWRITE_REPAIR_POINTERS_H
#define ZBRS_LIB_REWRITE_REPAIR_POINTERS_H

#include "ElfImage.h"

#include "Equivalence/CodeMap.h"
#include "Equivalence/MovedFunctions.h"

#include "zbrs/Rewrite/CodeReferences.h"

namespace zbrs {

/// Undoes what llvm-bolt gets wrong in the loader's tables. Must run before
/// mapCode(), which reads those tables.
Error repairLoaderTables(const ElfFile &Input, const MovedFunctions &Moved,
                         ElfImage &Image);

/// Sets each code pointer in data to the new address that \p Map gives.
void repairPointers(const Binary &Program, const CodeReferences &References,
                    const CodeMap &Map, ElfImage &Image);

/// Puts a jump to the new code at each old entry that is still branched to, as
/// by a short jump in code that has not moved.
void forwardStaleEntries(const Binary &Program, const CodeMap &Map,
                         ElfImage &Image);

} // namespace zbrs

#endif // ZBRS_LIB_REWRITE_REPAIR_POINTERS_H
