//===- Rewrite.h - From a binary and a profile to a proven output ---------===//
//
// What is not shown to be equal does not move. The steps are:
//
// 1. Pins/ finds the functions whose address or bytes the program depends on.
// 2. llvm-bolt moves the others that have a profile.
// 3. Repair/ maps the old code to the new, and writes unwind tables and
//    pointers anew from that map.
// 4. Equivalence/ proves the result. The functions in which it finds a
//    difference are pinned too, all at once, and llvm-bolt runs again.
//
// llvm-bolt also runs again without a function that it fails on, without debug
// information that it cannot keep, or on all functions, if only so it can move
// a hot one.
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

/// Loads \p Input. Fails if no profile could give a safe output of it.
Error inspectBinary(InspectedBinary &Input);

/// What has become of a function.
struct Outcome {
  enum class Kind : uint8_t { Retained, OnlyMoved, LaidOut };

  Kind Fate;
  double Share = 0;   ///< Of the profile.
  std::string Reason; ///< A clause on why no more was done, if that is known.
};

struct Rewritten {
  llvm::SmallString<0> Contents;
  /// For each function that the profile names.
  std::map<FunctionId, Outcome> Outcomes;
  size_t ProvenFunctions = 0;
  size_t ProvenInstructions = 0;
  /// Those that have moved and differ, which only a flag of the user's allows.
  std::vector<FunctionId> Unproven;
  std::optional<Diagnostic> DebugInfoLoss;
  /// The share of the profile that llvm-bolt has discarded as not fitting.
  double StaleShare = 0;
};

/// Unless \p LaysOutBlocks, only whole functions are reordered.
Expected<Rewritten> rewrite(const InspectedBinary &Input,
                            const FlowProfile &Measured, bool LaysOutBlocks,
                            const BoltOptions &Options);

/// Returns a copy whose processes each write a profile, to a file whose name
/// begins with \p Prefix. It is only for training, and is not proven. Its
/// processes must be able to read a copy of it at \p Prefix itself.
Expected<llvm::SmallString<0>> instrument(const InspectedBinary &Input,
                                          const std::string &Prefix,
                                          const BoltOptions &Options);

} // namespace zbrs

#endif // ZBRS_REWRITE_REWRITE_H
