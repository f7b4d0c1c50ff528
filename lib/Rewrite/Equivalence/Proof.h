//===- Proof.h - Shows that an output behaves like its input --------------===//
//
// The proof reads the bytes of the two files. The output's symbols say where to
// start, but each reference is checked against them, so a wrong symbol can only
// make the proof fail. Nothing that llvm-bolt or a repair has noted is
// believed.
//
// It assumes that the program uses an address of code only to call it, jump to
// it or test it for equality. Pins.h keeps in place the functions of which that
// is not so.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_REWRITE_EQUIVALENCE_PROOF_H
#define ZBRS_LIB_REWRITE_EQUIVALENCE_PROOF_H

#include "CodeMap.h"
#include "Difference.h"
#include "MovedFunctions.h"

#include "zbrs/Rewrite/CodeReferences.h"

namespace zbrs {

struct Proof {
  CodeMap Map;
  /// If there are none, the output is proven.
  Differences Found;
};

/// Walks \p Output as llvm-bolt wrote it, for the repairs to go by.
Expected<CodeMap> mapCode(const Binary &Program,
                          const CodeReferences &References,
                          const ElfFile &Output, const MovedFunctions &Moved);

/// Fails on a difference outside the code that no pin would avoid. With
/// \p MayChangeStartUp, the output may bind its imports at once, and run code
/// of llvm-bolt's own first, as for --plt and --hugify.
Expected<Proof> prove(const Binary &Program, const CodeReferences &References,
                      const ElfFile &Output, const MovedFunctions &Moved,
                      bool MayChangeStartUp = false);

} // namespace zbrs

#endif // ZBRS_LIB_REWRITE_EQUIVALENCE_PROOF_H
