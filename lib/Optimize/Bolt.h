//===- Bolt.h - Runs llvm-bolt once ---------------------------------------===//

#ifndef ZBRS_LIB_OPTIMIZE_BOLT_H
#define ZBRS_LIB_OPTIMIZE_BOLT_H

#include "BoltLog.h"
#include "BoltSearch.h"
#include "TrainedProfile.h"

namespace zbrs {

struct BoltRequest {
  std::string Input;
  std::string Output;
  /// Null to instrument the input, rather than optimise it.
  const TrainedProfile *Profile = nullptr;
  /// What the names of the instrumented output's profiles begin with.
  std::string ProfilePrefix;
  bool IsStatic = false;
  /// The names of the functions that must stay where they are.
  std::vector<std::string> Skipped;
  bool UpdatesDebugInfo = false;
  bool AlignsForHugePages = false;
  bool KeepsNops = false;
  /// Rewrite all functions, and not only those that have a profile.
  bool RewritesAll = false;
};

/// Returns the value of the last --bolt-arg that sets \p Flag; "" if it has
/// none.
std::optional<StringRef> findBoltArg(const OptimizeOptions &Options,
                                     StringRef Flag);
/// Returns whether the user has turned \p Flag on or off, if either.
std::optional<bool> findBoltSwitch(const OptimizeOptions &Options,
                                   StringRef Flag);

/// Sets \p Log whether it succeeds or not.
Error runBolt(const Job &Ctx, const BoltProgram &Bolt,
              const BoltRequest &Request, BoltLog &Log);

} // namespace zbrs

#endif // ZBRS_LIB_OPTIMIZE_BOLT_H
