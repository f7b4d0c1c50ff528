//===- FunctionPadding.h - Aligns single functions ------------------------===//
//
// llvm-bolt has one alignment for all functions, but can pad any one of them.
// Three kinds are padded:
//
// - One that is pointed to keeps the alignment that its source may have asked
//   for. To give that to all functions would cost a large program 4% of its
//   gain.
// - The hottest start a cache line. Aligning all would cost size and density.
// - One whose blocks llvm-bolt cannot lay out keeps its address modulo two
//   lines, on which the speed of a tight loop can depend by a factor of 1.7.
//   Its loops then run as fast as before, also those that training has missed.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_REWRITE_FUNCTIONPADDING_H
#define ZBRS_LIB_REWRITE_FUNCTIONPADDING_H

#include "Equivalence/MovedFunctions.h"

#include "zbrs/Rewrite/Rewrite.h"

namespace zbrs {

/// Returns the bytes to put before each function that needs any. The last four
/// arguments are of a run without padding, which aligned all to \p Alignment.
std::map<FunctionId, uint64_t>
choosePadding(const Binary &Program, const CodeReferences &References,
              const std::map<FunctionId, Outcome> &Outcomes,
              const ElfFile &Output, const MovedFunctions &Moved,
              uint64_t Alignment);

} // namespace zbrs

#endif // ZBRS_LIB_REWRITE_FUNCTIONPADDING_H
