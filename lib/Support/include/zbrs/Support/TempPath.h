//===- TempPath.h - A file or a tree that goes with its scope -------------===//

#ifndef ZBRS_SUPPORT_TEMPPATH_H
#define ZBRS_SUPPORT_TEMPPATH_H

#include "zbrs/Support/LLVM.h"

#include <string>
#include <utility>

namespace zbrs {

class TempPath {
public:
  /// Makes a private directory in TMPDIR. Its path is absolute.
  static Expected<TempPath> makeDirectory(StringRef Prefix);

  explicit TempPath(std::string Path) : Path(std::move(Path)) {}
  TempPath(TempPath &&Other) noexcept : Path(std::exchange(Other.Path, "")) {}
  ~TempPath();

  const std::string &path() const { return Path; }

private:
  std::string Path;
};

} // namespace zbrs

#endif // ZBRS_SUPPORT_TEMPPATH_H
