//===- StagedFiles.cpp - Several outputs that appear together -------------===//

#include "zbrs/Support/StagedFiles.h"

#include "zbrs/Support/AtomicOutput.h"
#include "zbrs/Support/Failure.h"

#include "llvm/ADT/STLExtras.h"

#include <cstdio>
#include <unistd.h>

namespace zbrs {

void StagedFiles::add(TempPath File, std::string Path) {
  Entries.push_back({std::move(File), std::move(Path)});
}

Error StagedFiles::write(StringRef Path,
                         llvm::function_ref<Error(raw_ostream &)> Write) {
  std::string Target = followLinks(Path);
  TempPath File(makeTemporaryName(Target));
  if (Error Err = writeReplacement(Path, File.path(), Write))
    return Err;
  add(std::move(File), Target);
  return Error::success();
}

Error StagedFiles::commit() {
  struct Replaced {
    StringRef Path;
    TempPath Backup;
    bool IsNew;
  };
  std::vector<Replaced> Done;
  for (const auto &[File, Path] : Entries) {
    TempPath Backup(makeTemporaryName(Path));
    bool IsNew =
        ::link(Path.c_str(), Backup.path().c_str()) != 0 && errno == ENOENT;
    if (::rename(File.path().c_str(), Path.c_str()) == 0) {
      Done.push_back({Path, std::move(Backup), IsNew});
      continue;
    }
    Error Err = failErrno(errno, "cannot write '" + Path + "'",
                          "name a file that you may replace");
    for (const Replaced &Each : llvm::reverse(Done))
      if (Each.IsNew)
        ::unlink(Each.Path.str().c_str());
      else
        ::rename(Each.Backup.path().c_str(), Each.Path.str().c_str());
    return Err;
  }
  Entries.clear();
  return Error::success();
}

} // namespace zbrs
