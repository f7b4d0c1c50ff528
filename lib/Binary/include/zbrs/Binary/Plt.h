//===- Plt.h - Branches through the PLT and the GOT -----------------------===//

#ifndef ZBRS_BINARY_PLT_H
#define ZBRS_BINARY_PLT_H

#include "zbrs/Binary/Binary.h"

namespace zbrs {

/// mold gives PLT stubs symbols, so Function::isPlt() alone misses them.
bool isInPlt(const Binary &Program, FunctionId Id);

/// If the instruction at \p Address is x86-64's `call *SLOT(%rip)` or
/// `jmp *SLOT(%rip)`, returns SLOT.
std::optional<LinkAddress> findBranchSlot(const ElfFile &File,
                                          LinkAddress Address);

/// If the code at \p Stub does nothing but jump through a slot, returns that
/// slot. A branch through the slot then does what a branch to the stub does,
/// even before the loader has bound it. That is not so for the stubs of mold
/// and of AArch64, which also set a register for the loader's lazy resolver.
std::optional<LinkAddress> findPlainStubSlot(const ElfFile &File,
                                             LinkAddress Stub);

} // namespace zbrs

#endif // ZBRS_BINARY_PLT_H
