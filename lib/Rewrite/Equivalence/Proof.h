//===- Proof.h - Shows that an output behaves like its input --------------===//
//
// The proof reads only the bytes of the two files, and trusts nothing that
// llvm-bolt or a repair has recorded. The output's symbols say where to start,
// but each reference is checked against them, so a wrong symbol can only make
// the proof fail.
//
// The proof assumes that the program only calls a code address, jumps to it or
// tests it for equality. Pins.h keeps in place the functions whose addresses
// are used in other ways.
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
  /// The output is proven if no difference was found.
  Differences Found;
};

/// Maps the input's code to llvm-bolt's unrepaired \p Output, for the repairs.
Expected<CodeMap> mapCode(const Binary &Program,
                          const CodeReferences &References,
                          const ElfFile &Output, const MovedFunctions &Moved);

/// Compares \p Output with \p Program. Returns an error for a difference
/// outside the code that no pin would avoid. With \p MayChangeStartUp, the
/// output may bind its imports eagerly and run llvm-bolt's runtime first, as
/// with --plt and --hugify.
Expected<Proof> prove(const Binary &Program, const CodeReferences &References,
                      const ElfFile &Output, const MovedFunctions &Moved,
                      bool MayChangeStartUp = false);

} // namespace zbrs

#endif // ZBRS_LIB_REWRITE_EQUIVALENCE_PROOF_H
