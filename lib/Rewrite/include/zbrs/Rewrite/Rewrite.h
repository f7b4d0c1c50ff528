//===- Rewrite.h - From a binary and a profile to a proven output ---------===//
//
// A function moves only if its new code is proven equivalent. The steps are:
//
// 1. Pins/ finds the functions whose address or bytes the program depends on.
// 2. llvm-bolt moves the others that have a profile.
// 3. Repair/ maps the old code to the new, and writes unwind tables and
//    pointers anew from that map.
// 4. Equivalence/ proves the result. The functions in which it finds a
//    difference are pinned too, all at once, and llvm-bolt runs again.
//
// llvm-bolt is also run again to skip a function that it fails on, to drop
// debug information that it cannot keep, with --lite=0 if a hot function cannot
// move otherwise, or to pad single functions.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_REWRITE_REWRITE_H
#define ZBRS_REWRITE_REWRITE_H

#include "zbrs/Flow/FlowProfile.h"
#include "zbrs/Rewrite/BoltOptions.h"
#include "zbrs/Rewrite/CodeReferences.h"
#include "zbrs/Support/Failure.h"

#include "llvm/ADT/SmallString.h"

#include <map>

namespace zbrs {

/// What is known of the input before there is a profile.
struct InspectedBinary {
  LoadedBinary Loaded;
  CodeReferences References;

  const Binary &program() const { return Loaded.program(); }
};

/// Loads and scans \p Input. Fails if no profile could give a safe output.
Error inspectBinary(InspectedBinary &Input);

/// What llvm-bolt has done with one function.
struct Outcome {
  enum class Kind : uint8_t { Retained, OnlyMoved, LaidOut };

  Kind Fate;
  double Share = 0;   ///< The function's fraction of the profile.
  std::string Reason; ///< Why the function was not fully optimised, if known.
};

struct Rewritten {
  llvm::SmallString<0> Contents;
  std::map<FunctionId, Outcome> Outcomes;
  size_t ProvenFunctions = 0;
  size_t ProvenInstructions = 0;
  /// The moved functions whose code differs, which only a code-changing
  /// llvm-bolt flag from the user allows.
  std::vector<FunctionId> Unproven;
  std::string BoltFlags; ///< As a shell would take them.
  StringRef CodeChange;  ///< The flag that allows Unproven, if any.
  std::optional<Diagnostic> DebugInfoLoss;
  /// The share of the profile that llvm-bolt has discarded as not fitting.
  double StaleShare = 0;
};

/// Optimises \p Input with llvm-bolt, and repairs and proves the output.
/// Without \p LaysOutBlocks, only whole functions are reordered.
Expected<Rewritten> rewrite(const InspectedBinary &Input,
                            const FlowProfile &Measured, bool LaysOutBlocks,
                            const BoltOptions &Options);

/// Returns an instrumented copy of \p Input, for training only, as it is not
/// proven. Each process writes a profile whose path begins with \p Prefix, and
/// must be able to read the instrumented binary at the path \p Prefix.
Expected<llvm::SmallString<0>> instrument(const InspectedBinary &Input,
                                          const std::string &Prefix,
                                          const BoltOptions &Options);

} // namespace zbrs

#endif // ZBRS_REWRITE_REWRITE_H
