//===- Job.h - What the steps share for one binary ------------------------===//

#ifndef ZBRS_LIB_OPTIMIZE_JOB_H
#define ZBRS_LIB_OPTIMIZE_JOB_H

#include "zbrs/Optimize/Optimize.h"
#include "zbrs/Pgo/SourceProfile.h"
#include "zbrs/Rewrite/Rewrite.h"

namespace zbrs {

struct Job {
  const OptimizeOptions &Options;
  const BinaryPaths &Paths;
  /// Where there are several binaries, these name this one.
  JobHooks Hooks;
  /// Shared by all the jobs; null unless a compiler is to get a profile.
  SourceProfile *BySource = nullptr;
  std::unique_ptr<ElfFile> File;
  InspectedBinary Input;
  /// A private directory, which goes when the job ends.
  std::string Scratch;
  /// Where the output is until it has passed every check.
  std::string Candidate;

  const Binary &program() const { return *Input.Program; }
  StringRef contents() const { return File->image().getBuffer(); }
  std::string scratchFile(const Twine &Name) const {
    return (Scratch + "/" + Name).str();
  }
};

} // namespace zbrs

#endif // ZBRS_LIB_OPTIMIZE_JOB_H
