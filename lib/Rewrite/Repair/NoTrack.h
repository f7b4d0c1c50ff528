//===- NoTrack.h - Gets the notrack prefix through llvm-bolt --------------===//
//
// With -fcf-protection, a switch's indirect jump has the notrack prefix, so
// that the cases need no endbr64. LLVM's disassembler drops the prefix, and a
// processor that enforces IBT would then stop the program. While llvm-bolt
// runs, notrack is therefore replaced by an address-size prefix, which has the
// same length, has no effect on such a jump, and is kept.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_REWRITE_REPAIR_NOTRACK_H
#define ZBRS_LIB_REWRITE_REPAIR_NOTRACK_H

#include "ElfImage.h"

#include "zbrs/Rewrite/CodeReferences.h"

namespace zbrs {

/// Without this flag, llvm-bolt strips the address-size prefix too.
constexpr StringRef KeepAddressSizeFlag =
    "--x86-strip-redundant-address-size=0";

void maskNoTrack(const CodeReferences &References, ElfImage &Copy);
void unmaskNoTrack(const ElfFile &Input, const CodeReferences &References,
                   ElfImage &Output);

} // namespace zbrs

#endif // ZBRS_LIB_REWRITE_REPAIR_NOTRACK_H
