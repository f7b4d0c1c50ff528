//===- Launcher.cpp - Starts a program on the archive's own libraries -----===//
//
// The archive's programs need a newer C library than the host may have. So each
// command is a copy of this static program, which has the archive's ld.so run
// the real one of the same name. The libraries are named by flags, and not by
// variables, which a workload would inherit.
//
// The user's LD_PRELOAD is meant for the workload, and may need the host's C
// library. It is hidden from ld.so, and Restore.cpp brings it back.
//
//===----------------------------------------------------------------------===//

#include "LoaderVariables.h"

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <sys/auxv.h>
#include <vector>

namespace fs = std::filesystem;

static int failToStart(const fs::path &Path, int Code) {
  std::fprintf(stderr,
               "%1$s: error: cannot run '%2$s': %3$s\n"
               "%1$s: note: keep the archive's files together, and use a "
               "symbolic link to have a command elsewhere\n",
               ::program_invocation_short_name, Path.c_str(),
               std::strerror(Code));
  return 127;
}

int main(int Argc, char **Argv) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  const auto *Started = reinterpret_cast<const char *>(::getauxval(AT_EXECFN));
  std::error_code Code;
  fs::path Self = fs::canonical(Started, Code);
  if (Code)
    return failToStart(Started, Code.value());
  fs::path Programs = (Self.parent_path() / ZBRS_PROGRAMS).lexically_normal();
  fs::path Loader = Programs / "ld.so", Program = Programs / Self.filename();

  // ld.so splits its lists at colons and spaces, so they hold no real path.
  std::vector<const char *> Words{
      Loader.c_str(),   "--inhibit-cache", "--library-path",
      "$ORIGIN/../lib", "--preload",       "libzbrs-restore.so",
      "--argv0",        Self.c_str(),      Program.c_str()};
  Words.insert(Words.end(), Argv + 1, Argv + Argc + 1);
  zbrs::renameLoaderVariables(zbrs::VisibleInitial, zbrs::HiddenInitial);
  ::execv(Words.front(), const_cast<char *const *>(Words.data()));
  return failToStart(Loader, errno);
}
