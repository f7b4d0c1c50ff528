//===- Rewrite.h - From a binary and a profile to a proven output ---------===//
//
// What is not shown to be equal does not move. The steps are:
//
// 1. Pins/ finds the functions whose address or bytes the program depends on.
// 2. llvm-bolt moves the others that have a profile.
// 3. Repair/ maps the old code to the new, and writes unwind tables and
// pointers
//    anew from that map.
// 4. Equivalence/ proves the result. The functions that it finds a difference
// in
//    are pinned too, all at once, and llvm-bolt runs again.
//
// llvm-bolt also runs again without a function that it fails on, without debug
// information that it cannot keep, or on all functions, if only so it can move
// a hot one.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_REWRITE_REWRITE_H
#define ZBRS_REWRITE_REWRITE_H

#include "zbrs/Rewrite/BoltLog.h"
#include "zbrs/Rewrite/BoltOptions.h"
#include "zbrs/Rewrite/CodeReferences.h"
#include "zbrs/Support/Failure.h"

#include "llvm/ADT/SmallString.h"

#include <map>

namespace zbrs {

/// What is known of the input before there is a profile.
struct InspectedBinary {
  std::unique_ptr<Binary> Program;
  CodeReferences References;
};

/// Fails if no profile could give a safe output of \p File.
Expected<InspectedBinary> inspectBinary(const ElfFile &File);

struct RewriteProfile {
  std::string Path; ///< Of a file that llvm-bolt reads.
  /// How much ran in each function that it names.
  std::map<FunctionId, uint64_t> Weights;
  /// Without this, only whole functions are reordered.
  bool LaysOutBlocks = true;
};

/// What has become of a function.
struct Outcome {
  enum class Kind : uint8_t { Retained, OnlyMoved, LaidOut };

  Kind Fate;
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
  BoltLog Log;
};

Expected<Rewritten> rewrite(const InspectedBinary &Input,
                            const RewriteProfile &Profile,
                            const BoltOptions &Options);

/// Returns a copy whose processes each write a profile, to a file whose name
/// begins with \p Prefix. It is only for training, and is not proven. Its
/// processes must be able to read a copy of it at \p Prefix itself.
Expected<llvm::SmallString<0>> instrument(const InspectedBinary &Input,
                                          const std::string &Prefix,
                                          const BoltOptions &Options);

} // namespace zbrs

#endif // ZBRS_REWRITE_REWRITE_H
