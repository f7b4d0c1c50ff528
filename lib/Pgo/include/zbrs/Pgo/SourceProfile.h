//===- SourceProfile.h - Counts by function and line, for a compiler ------===//

#ifndef ZBRS_PGO_SOURCEPROFILE_H
#define ZBRS_PGO_SOURCEPROFILE_H

#include "zbrs/Flow/FlowProfile.h"
#include "zbrs/Pgo/CompilerFormat.h"

namespace zbrs {

class SourceProfile {
public:
  /// Separate debug files are sought in \p DebugDirectories, or else in
  /// /usr/lib/debug.
  SourceProfile(const CompilerFormat &Format,
                std::vector<std::string> DebugDirectories);
  ~SourceProfile();

  /// Refuses a file that has no debug information, before any work is done.
  Error check(const ElfFile &File) const;

  /// Adds the profile of one binary, in the caller's TBB arena. Its offsets
  /// must be those of the file itself, even if BOLT wrote that.
  Error add(const FlowProfile &Profile, std::vector<Diagnostic> &Warnings);

  size_t countFunctions() const;

  /// Must follow an add() that succeeded. The file at \p Path is replaced as a
  /// whole, or else left as it was. LLVM's writer has global state, so only one
  /// thread may call this at a time.
  Error save(StringRef Path) const;
  Error write(raw_ostream &OS) const;

private:
  struct Contents;

  const CompilerFormat &Format;
  std::vector<std::string> DebugDirectories;
  std::unique_ptr<Contents> Sum;
};

} // namespace zbrs

#endif // ZBRS_PGO_SOURCEPROFILE_H
