//===- BoltOptions.h - Which llvm-bolt runs, and how ----------------------===//

#ifndef ZBRS_REWRITE_BOLTOPTIONS_H
#define ZBRS_REWRITE_BOLTOPTIONS_H

#include "zbrs/Formats/Bolt/BoltArguments.h"

#include <functional>

namespace zbrs {

struct BoltProgram {
  std::string Path;
  unsigned Version;
};

/// Checks \p Named or, if that is empty, searches for one that is new enough.
/// \p Scratch is a private directory.
Expected<BoltProgram> findBolt(const std::string &Named, StringRef Scratch);

struct BoltOptions {
  BoltProgram Program;
  BoltArguments Arguments; ///< Those that the user adds to the flags of zbrs.
  bool ShowsLog = false;
  /// A private directory.
  std::string Scratch;
  /// Is told each command and, if it is shown, each line of the log.
  std::function<void(const Twine &)> OnStep;
};

} // namespace zbrs

#endif // ZBRS_REWRITE_BOLTOPTIONS_H
