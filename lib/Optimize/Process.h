//===- Process.h - Runs a program, without a shell ------------------------===//

#ifndef ZBRS_LIB_OPTIMIZE_PROCESS_H
#define ZBRS_LIB_OPTIMIZE_PROCESS_H

#include "zbrs/Support/Failure.h"

#include <functional>
#include <optional>
#include <span>
#include <sys/types.h>
#include <vector>

namespace zbrs {

/// The process and its children find File where the path Place leads. This is
/// a bind mount in a mount namespace of their own, so nobody else sees it.
struct Overlay {
  std::string File;
  std::string Place;
};

struct ProcessSetup {
  std::vector<std::string> Command;
  /// What to run, if not the first word of Command.
  std::string Program{};
  /// Files to write to, which may be one; if empty, this process's own.
  std::string Stdout = "/dev/null";
  std::string Stderr = "/dev/null";
  std::optional<Overlay> Mount{};
  /// Called while the child waits to call exec.
  std::function<void(pid_t)> OnHeld{};
  /// Asked often, with the seconds that have passed. If it
  /// agrees, the process and its descendants are killed.
  std::function<bool(double)> IsOverdue{};
  /// If it answers a signal by exiting with status 0, the job goes on.
  bool DecidesOnSignals = false;
};

struct ProcessEnd {
  int ExitStatus = 0;
  int Signal = 0;
  double Seconds = 0;
  double CpuSeconds = 0;   ///< With that of the children that it waited for.
  bool WasStopped = false; ///< For being overdue.

  bool failed() const { return ExitStatus || Signal; }
  /// Such as "exited with status 3".
  std::string describe() const;
};

/// Fails if the program cannot be started, or the job is interrupted. The
/// program does not outlive this process.
Expected<ProcessEnd> runProcess(ProcessSetup Setup);

/// Fails if \p End is no end for a run of \p Command that is to be trained on.
Error checkTrainingRun(std::span<const std::string> Command,
                       const ProcessEnd &End);

/// Whether the kernel lets this user have \p Mount.
bool canMount(const Overlay &Mount);

/// Returns the last few lines of the file at \p Path, each indented and ended.
std::string quoteLastLines(StringRef Path);

} // namespace zbrs

#endif // ZBRS_LIB_OPTIMIZE_PROCESS_H
