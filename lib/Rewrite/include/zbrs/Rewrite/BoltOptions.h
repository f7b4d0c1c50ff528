//===- BoltOptions.h - Which llvm-bolt runs, and how ----------------------===//

#ifndef ZBRS_REWRITE_BOLTOPTIONS_H
#define ZBRS_REWRITE_BOLTOPTIONS_H

#include "zbrs/Formats/Bolt/BoltArguments.h"
#include "zbrs/Support/Failure.h"

#include <functional>

namespace zbrs {

struct BoltProgram {
  std::string Path;
  unsigned Version;
};

/// Checks the llvm-bolt at \p Named or, if that is empty, searches for one that
/// is new enough. \p Scratch is a private temporary directory.
Expected<BoltProgram> findBolt(const std::string &Named, StringRef Scratch);

/// YAML's hashes cover LLVM's opcode names, so only the llvm-bolt of the LLVM
/// that zbrs is built with takes all of it. Fails if the version \p Named is
/// another or, with none named, if the user has only others.
Error checkYamlReader(std::optional<uint64_t> Named,
                      std::vector<Diagnostic> &Warnings);

struct BoltOptions {
  BoltProgram Program;
  BoltArguments Arguments; ///< The flags that the user adds.
  bool ShowsLog = false;
  /// A private temporary directory.
  std::string Scratch;
  /// Called with each command and, with ShowsLog, each line of llvm-bolt's log.
  std::function<void(const Twine &)> OnStep;
};

} // namespace zbrs

#endif // ZBRS_REWRITE_BOLTOPTIONS_H
