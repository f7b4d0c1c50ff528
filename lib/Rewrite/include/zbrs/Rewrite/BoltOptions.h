//===- BoltOptions.h - Which llvm-bolt runs, and how ----------------------===//

#ifndef ZBRS_REWRITE_BOLTOPTIONS_H
#define ZBRS_REWRITE_BOLTOPTIONS_H

#include "zbrs/Support/LLVM.h"

#include <functional>
#include <optional>
#include <vector>

namespace zbrs {

struct BoltProgram {
  std::string Path;
  unsigned Version;
};

/// Checks \p Named or, if that is empty, searches for one that is new enough.
/// \p Scratch is a private directory.
Expected<BoltProgram> findBolt(const std::string &Named, StringRef Scratch);

/// The flags that the user adds to those of zbrs.
struct BoltArguments {
  std::vector<std::string> Words;

  /// Returns the value of the last word that sets \p Flag; "" if it has none.
  std::optional<StringRef> find(StringRef Flag) const;
  /// Returns whether the user has turned \p Flag on or off, if either.
  std::optional<bool> findSwitch(StringRef Flag) const;
  /// Returns a flag by which llvm-bolt changes code in ways that the proof does
  /// not follow, or "".
  StringRef findCodeChange() const;
};

struct BoltOptions {
  BoltProgram Program;
  BoltArguments Arguments;
  bool ShowsLog = false;
  /// A private directory.
  std::string Scratch;
  /// Is told each command and, if it is shown, each line of the log.
  std::function<void(const Twine &)> OnStep;
};

} // namespace zbrs

#endif // ZBRS_REWRITE_BOLTOPTIONS_H
