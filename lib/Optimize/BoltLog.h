//===- BoltLog.h - What llvm-bolt has printed -----------------------------===//

#ifndef ZBRS_LIB_OPTIMIZE_BOLTLOG_H
#define ZBRS_LIB_OPTIMIZE_BOLTLOG_H

#include "zbrs/Support/LLVM.h"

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
  /// Returns the first warning or error about the function \p Name, or "".
  StringRef findComplaint(StringRef Name) const;
  /// Returns the words of its errors, among which may be names of functions.
  std::vector<StringRef> listWordsOfErrors() const;

private:
  std::string Text;
};

} // namespace zbrs

#endif // ZBRS_LIB_OPTIMIZE_BOLTLOG_H
