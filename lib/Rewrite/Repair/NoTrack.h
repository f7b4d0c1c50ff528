//===- NoTrack.h - Gets the notrack prefix through llvm-bolt --------------===//
//
// With -fcf-protection, a switch jumps through a register with this prefix, so
// that its cases need no endbr64. LLVM's disassembler drops it, and a processor
// that tracks indirect branches would then stop the program. An address-size
// prefix has the same length, means nothing there, and is kept. So that stands
// in for it while llvm-bolt runs.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_REWRITE_REPAIR_NOTRACK_H
#define ZBRS_LIB_REWRITE_REPAIR_NOTRACK_H

#include "ElfImage.h"

#include "zbrs/Rewrite/CodeReferences.h"

namespace zbrs {

/// llvm-bolt needs this flag to keep the mask.
constexpr StringRef KeepAddressSizeFlag =
    "--x86-strip-redundant-address-size=0";

void maskNoTrack(const CodeReferences &References, ElfImage &Copy);
void unmaskNoTrack(const ElfFile &Input, const CodeReferences &References,
                   ElfImage &Output);

} // namespace zbrs

#endif // ZBRS_LIB_REWRITE_REPAIR_NOTRACK_H
