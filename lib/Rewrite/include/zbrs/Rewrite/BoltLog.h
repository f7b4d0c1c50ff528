//===- BoltLog.h - What llvm-bolt has printed -----------------------------===//

#ifndef ZBRS_REWRITE_BOLTLOG_H
#define ZBRS_REWRITE_BOLTLOG_H

#include "zbrs/Support/LLVM.h"

#include "llvm/ADT/StringMap.h"

#include <string>

namespace zbrs {

class BoltLog {
public:
  BoltLog() = default;
  /// A file that cannot be read gives an empty log.
  explicit BoltLog(StringRef Path);

  StringRef text() const { return Text; }
  /// Returns the number that the group in \p Pattern matches, or 0.
  double findFigure(StringRef Pattern) const;
  /// Returns, for each word of a warning or an error, the first such line that
  /// has it. The names of functions are among those words.
  llvm::StringMap<StringRef> indexComplaints(bool ErrorsOnly) const;
  /// Returns text in which stand the names of the functions whose indirect
  /// jumps it cannot follow. Its threads print these through each other, so a
  /// name may be part of a longer word, or have a line of its own.
  std::string findJumpComplaints() const;

private:
  std::string Text;
};

} // namespace zbrs

#endif // ZBRS_REWRITE_BOLTLOG_H
