//===- Record.h - Records a command ---------------------------------------===//

#ifndef ZBRS_DRIVER_RECORD_H
#define ZBRS_DRIVER_RECORD_H

#include "zbrs/SoftSample/SoftSample.h"

namespace zbrs {

struct RecordOptions {
  std::vector<std::string> Command;
  std::string Output = "perf.data";
  /// The name of a branch source, or "auto" for the best one here.
  std::string Source = "auto";
  SoftOptions Sampling;
  /// The recorder's own command line, to be kept in the file.
  std::vector<std::string> Invocation;
};

struct RecordResult {
  int ExitStatus; ///< The command's, as a shell would give it.
  int Signal;     ///< The one that killed the command, or 0.
  std::string Source;
  uint64_t Stacks;
  uint64_t Branches;
  uint64_t FileSize;
  /// The program to convert the recording for; empty if there are no stacks.
  std::string Program;
  std::vector<Diagnostic> Warnings;
};

/// Runs the command to its end. If it cannot be run, the error is a
/// LaunchFailure and no file is touched.
Expected<RecordResult> record(const RecordOptions &Options);

} // namespace zbrs

#endif // ZBRS_DRIVER_RECORD_H
