//===- Bolt.h - Runs llvm-bolt once ---------------------------------------===//

#ifndef ZBRS_LIB_REWRITE_BOLT_H
#define ZBRS_LIB_REWRITE_BOLT_H

#include "zbrs/Binary/Binary.h"
#include "zbrs/Rewrite/BoltLog.h"
#include "zbrs/Rewrite/BoltOptions.h"

#include <map>

namespace zbrs {

struct BoltRequest {
  std::string Input;
  std::string Output;
  /// Empty to instrument the input, rather than optimise it.
  std::string Profile;
  /// The path prefix of the profiles that the instrumented output writes.
  std::string ProfilePrefix;
  bool IsStatic = false;
  bool LaysOutBlocks = false;
  bool UpdatesDebugInfo = false;
  bool AlignsForHugePages = false;
  uint64_t FunctionAlignment = 1;
  bool KeepsNops = false;
  bool MasksNoTrack = false;
  bool BypassesPlt = false;
  /// Rewrite all functions, and not only those that have a profile.
  bool RewritesAll = false;
  /// The bytes to put before each of these functions.
  std::map<FunctionId, uint64_t> Padding{};

  bool instruments() const { return Profile.empty(); }
};

/// Returns the flags that decide what llvm-bolt does, without those for files.
std::vector<std::string> chooseBoltFlags(const BoltArguments &Arguments,
                                         const BoltRequest &Request);

/// Runs llvm-bolt once, and sets \p Log even if the run fails.
Error runBolt(const BoltOptions &Options, const BoltRequest &Request,
              BoltLog &Log);

} // namespace zbrs

#endif // ZBRS_LIB_REWRITE_BOLT_H
