//===- Process.h - Runs a program, without a shell ------------------------===//

#ifndef ZBRS_COLLECT_PROCESS_H
#define ZBRS_COLLECT_PROCESS_H

#include "zbrs/Collect/Redirection.h"
#include "zbrs/Support/Subprocess.h"

#include <chrono>
#include <functional>
#include <sys/resource.h>

namespace zbrs {

/// How long a process has from SIGTERM to SIGKILL.
constexpr std::chrono::seconds ShutdownTime(10);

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
  bool ReadsInput = true; ///< Or else it finds standard input empty.
  std::vector<Overlay> Mounts{};
  std::vector<Redirection> Redirections{};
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

  /// \p Status and \p Usage are as wait4() gives them.
  static ProcessEnd from(int Status, const rusage &Usage);

  bool failed() const { return ExitStatus || Signal; }
  /// Such as "exited with status 3".
  std::string describe() const;
};

/// Fails if the program cannot be started, or the job is interrupted. The
/// program does not outlive this process.
Expected<ProcessEnd> runProcess(const ProcessSetup &Setup);

/// Forks a child that has the files and the mounts of \p Setup, and has then
/// called \p Prepare, as for Subprocess::hold().
Expected<Subprocess> holdProcess(const ProcessSetup &Setup,
                                 llvm::function_ref<bool()> Prepare);

/// Kills \p Root and its descendants.
void killTree(pid_t Root);

inline std::vector<std::string> inShell(const std::string &Script) {
  return {"/bin/sh", "-c", Script};
}

/// These return why the kernel refuses this user \p Mount, or any redirection.
std::error_code tryMount(const Overlay &Mount);
std::error_code tryRedirection();

/// Returns lines for a note that quote the end of the file at \p Path, if any.
std::string quoteLastWords(StringRef Path);
/// The same for \p Output itself.
std::string quoteEnd(StringRef Output);

} // namespace zbrs

#endif // ZBRS_COLLECT_PROCESS_H
