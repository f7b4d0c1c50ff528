//===- StagedFiles.h - Several outputs that appear together ---------------===//
//
// Each output is written under a temporary name beside its place, so only
// renames are left to fail at the end. What is not committed is removed.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_SUPPORT_STAGEDFILES_H
#define ZBRS_SUPPORT_STAGEDFILES_H

#include "zbrs/Support/TempPath.h"

#include "llvm/ADT/STLFunctionalExtras.h"

#include <vector>

namespace zbrs {

class StagedFiles {
public:
  /// Has \p File, in the directory of \p Path, take that name at commit().
  void add(TempPath File, std::string Path);

  /// As writeAtomically() for a regular file, which commit() then replaces.
  Error write(StringRef Path, llvm::function_ref<Error(raw_ostream &)> Write);

  /// Puts the files in place, in the order in which they were added. On a
  /// failure it restores the earlier ones, each of which it keeps by a hard
  /// link if the file system allows that.
  Error commit();

private:
  struct Entry {
    TempPath File;
    std::string Path;
  };
  std::vector<Entry> Entries;
};

} // namespace zbrs

#endif // ZBRS_SUPPORT_STAGEDFILES_H
