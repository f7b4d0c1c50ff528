//===- Workload.h - The command that is recorded --------------------------===//

#ifndef ZBRS_COLLECT_WORKLOAD_H
#define ZBRS_COLLECT_WORKLOAD_H

#include "zbrs/Support/Subprocess.h"

#include <optional>

#include <chrono>

namespace zbrs {

/// A child that takes this process along when job control stops it.
class Workload : public Subprocess {
public:
  explicit Workload(Subprocess Held) : Subprocess(std::move(Held)) {}

  /// Does not block, unless the whole job has been told to stop.
  bool hasEnded();

  /// Waits for the end, and returns the status as waitpid() gave it.
  int wait();

  /// For a tracer, which reaps the child itself.
  void noteEnd(int Status);

private:
  void reap(int Flags);

  std::optional<int> WaitStatus;
};

/// The warning that the processes \p Pids have outlived the command.
Diagnostic describeSurvivors(const std::vector<pid_t> &Pids);

/// Returns what a shell would make of \p WaitStatus: 128 + N for signal N.
int shellStatus(int WaitStatus);

/// The CPU time of all the children that this process has waited for.
std::chrono::nanoseconds readReapedTime();

} // namespace zbrs

#endif // ZBRS_COLLECT_WORKLOAD_H
