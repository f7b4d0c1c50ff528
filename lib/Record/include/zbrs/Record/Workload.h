//===- Workload.h - The command that is recorded --------------------------===//
//
// The child is forked and then held, so that a collector can attach to it
// before it runs the command's first instruction.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_RECORD_WORKLOAD_H
#define ZBRS_RECORD_WORKLOAD_H

#include "zbrs/Support/Failure.h"
#include "zbrs/Support/FileDescriptor.h"

#include <optional>
#include <sys/types.h>
#include <vector>

namespace zbrs {

/// The command could not be run.
class LaunchFailure : public llvm::ErrorInfo<LaunchFailure, Failure> {
public:
  LaunchFailure(Diagnostic Text, int ExitStatus)
      : ErrorInfo(Kind::Runtime, std::move(Text)), ExitStatus(ExitStatus) {}

  static char ID;
  int ExitStatus; ///< As in a shell: 127 if it was not found, else 126.
};

class Workload {
public:
  /// Forks. A child that is never released exits without running anything.
  static Expected<Workload> hold(std::vector<std::string> Command);

  pid_t pid() const { return Pid; }
  const std::string &name() const { return Name; }

  /// Lets the child call exec.
  void release();
  /// Waits until the child has called exec, and tells whether that worked.
  Error checkLaunch();

  /// Does not block, unless the whole job has been told to stop.
  bool hasEnded();
  /// Waits for the end, and returns the status as waitpid() gave it.
  int wait();
  /// For a tracer, which reaps the child itself.
  void noteEnd(int Status);

private:
  Workload(pid_t Pid, std::string Name, FileDescriptor Channel)
      : Pid(Pid), Name(std::move(Name)), Channel(std::move(Channel)) {}

  void reap(int Flags);

  pid_t Pid;
  std::optional<int> WaitStatus;
  std::string Name;
  /// Carries one byte to the child, and back the errno of a failed exec.
  FileDescriptor Channel;
};

/// Returns what a shell would make of \p WaitStatus: 128 + N for signal N.
int shellStatus(int WaitStatus);

} // namespace zbrs

#endif // ZBRS_RECORD_WORKLOAD_H
