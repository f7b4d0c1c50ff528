//===- TempPath.h - A file or a tree that goes with its scope -------------===//

#ifndef ZBRS_SUPPORT_TEMPPATH_H
#define ZBRS_SUPPORT_TEMPPATH_H

#include "zbrs/Support/LLVM.h"

#include <memory>
#include <string>

namespace zbrs {

class TempPath {
public:
  /// Makes a private directory in TMPDIR. Its path is absolute.
  static Expected<TempPath> makeDirectory(StringRef Prefix);

  /// Removes what all living objects name, for a process that is about to end
  /// without destructors. A signal handler may call this.
  static void removeAll();

  explicit TempPath(const std::string &Path);
  TempPath(TempPath &&) noexcept = default;
  ~TempPath();

  const std::string &path() const { return *Path; }

private:
  /// On the heap, where removeAll() finds it however this object moves.
  std::unique_ptr<const std::string> Path;
};

} // namespace zbrs

#endif // ZBRS_SUPPORT_TEMPPATH_H
