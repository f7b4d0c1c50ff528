//===- LazyBinding.h - Keeps --plt from changing when symbols are bound ---===//
//
// With --plt, llvm-bolt calls through the GOT in place of the PLT, and has the
// loader bind all symbols at start-up. A symbol that is never defined, or only
// by a library that is opened later, would then stop the program. Where the
// stubs are plain, such calls work with lazy binding too, so it is restored.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_REWRITE_REPAIR_LAZYBINDING_H
#define ZBRS_LIB_REWRITE_REPAIR_LAZYBINDING_H

#include "ElfImage.h"

#include "zbrs/Rewrite/CodeReferences.h"

namespace zbrs {

/// Whether the program branches to PLT stubs, and all of those are plain in the
/// sense of findPlainStubSlot().
bool canBypassPlt(const Binary &Program, const CodeReferences &References);

/// llvm-bolt fails if it finds no DT_FLAGS or DT_FLAGS_1 in which to ask for
/// immediate binding (RewriteInstance::patchELFDynamic). Turns DT_SYMENT, which
/// it does not read, into such an entry in a \p Copy of the input.
void lendDynamicFlags(ElfImage &Copy);

/// Undoes lendDynamicFlags(), and llvm-bolt's changes to the flags.
void restoreDynamicFlags(const ElfFile &Input, ElfImage &Output);

} // namespace zbrs

#endif // ZBRS_LIB_REWRITE_REPAIR_LAZYBINDING_H
