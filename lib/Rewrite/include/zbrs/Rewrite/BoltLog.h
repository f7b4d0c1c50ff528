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
  /// Maps each word of llvm-bolt's warnings and errors to the first line that
  /// has the word, so that messages can be looked up by function name.
  llvm::StringMap<StringRef> indexComplaints(bool ErrorsOnly) const;
  /// Returns text that contains the names of the functions whose indirect jumps
  /// llvm-bolt cannot analyse. Its threads interleave these messages, so search
  /// for a name as a substring.
  std::string findJumpComplaints() const;

private:
  std::string Text;
};

} // namespace zbrs

#endif // ZBRS_REWRITE_BOLTLOG_H
