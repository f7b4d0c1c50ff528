//===- WorkloadFlags.h - The flags for running and verifying --------------===//

#ifndef ZBRS_TOOLS_COMMON_WORKLOADFLAGS_H
#define ZBRS_TOOLS_COMMON_WORKLOADFLAGS_H

#include "CommandLine.h"

#include "zbrs/Workload/Verify.h"

namespace zbrs {

class WorkloadFlags {
public:
  // This object must outlive parse().
  void addRunningTo(CommandLine &Flags);
  void addVerifyingTo(CommandLine &Flags);

  /// Like CommandLine::parse(), and takes what follows "--" as the command.
  Expected<std::optional<std::vector<std::string>>>
  parse(CommandLine &Flags, int Argc, char **Argv);

  bool asksToVerify() const {
    return VerifyRuns || !Verify.Files.empty() || !MinSpeedup.empty();
  }

  WorkloadOptions Workload;
  VerifyOptions Verify;

private:
  std::string ReadyTimeout;
  std::string MinSpeedup;
  std::optional<uint64_t> VerifyRuns;
};

} // namespace zbrs

#endif // ZBRS_TOOLS_COMMON_WORKLOADFLAGS_H
