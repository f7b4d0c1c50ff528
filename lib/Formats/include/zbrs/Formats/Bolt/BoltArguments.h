//===- BoltArguments.h - A command line of llvm-bolt's --------------------===//

#ifndef ZBRS_FORMATS_BOLT_BOLTARGUMENTS_H
#define ZBRS_FORMATS_BOLT_BOLTARGUMENTS_H

#include "zbrs/Support/LLVM.h"

#include <optional>
#include <string>
#include <vector>

namespace zbrs {

struct BoltArguments {
  std::vector<std::string> Words;

  /// Returns the value of the last word that sets \p Flag; "" if it has none.
  std::optional<StringRef> find(StringRef Flag) const;
  /// Returns whether the words turn \p Flag on or off, if either.
  std::optional<bool> findSwitch(StringRef Flag) const;
  /// Whether the user has said how llvm-bolt is to treat a stale profile.
  bool hasStalePolicy() const {
    return find("stale-threshold") ||
           findSwitch("infer-stale-profile").value_or(false);
  }
  /// Returns a flag by which llvm-bolt changes code in ways that the proof does
  /// not follow, or "".
  /// With \p IsPltProven, --plt does not count.
  StringRef findCodeChange(bool IsPltProven) const;
};

} // namespace zbrs

#endif // ZBRS_FORMATS_BOLT_BOLTARGUMENTS_H
