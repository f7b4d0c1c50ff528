//===- LoaderCheck.h - Compares what the loader reads ---------------------===//

#ifndef ZBRS_LIB_REWRITE_EQUIVALENCE_LOADERCHECK_H
#define ZBRS_LIB_REWRITE_EQUIVALENCE_LOADERCHECK_H

#include "zbrs/Elf/ElfTables.h"
#include "zbrs/Rewrite/CodeReferences.h"

namespace zbrs {

/// llvm-bolt adds this prefix to the name of a section that it has replaced.
constexpr StringRef OldSectionPrefix = ".bolt.org";

struct LoaderAllowances {
  /// llvm-bolt 19 puts instrumentation counters in the same segment as code.
  bool MayWriteCode = false;
  bool MayBindNow = false;
  FrameTableRange MayDrop{};
};

/// Fails if the loader would treat \p Output otherwise than \p Input, but for
/// the addresses of code.
Error checkLoaderTables(const ElfFile &Input, const ElfFile &Output,
                        LoaderAllowances Allowed);

/// Returns the section of \p Output that holds what \p Old did, or null.
const Section *findCounterpart(const Section &Old, const ElfFile &Output);

/// Returns the first segment of \p Type, or null. Also returns null for a stale
/// PT_GNU_PROPERTY, which patchelf leaves when it moves the note and which the
/// loader ignores.
const Elf64::Phdr *findWorkingSegment(const ElfFile &File, uint32_t Type);

std::span<const Elf64::Dyn> dynamicEntriesOf(const ElfFile &File);

/// Whether an entry of .dynamic gives the address of a table that may move.
bool pointsToLoaderTable(const Elf64::Dyn &Entry);

} // namespace zbrs

#endif // ZBRS_LIB_REWRITE_EQUIVALENCE_LOADERCHECK_H
