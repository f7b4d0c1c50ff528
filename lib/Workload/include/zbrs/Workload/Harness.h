//===- Harness.h - Runs a workload, any number of times -------------------===//
//
// While a workload runs, this process's standard input is replaced.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_WORKLOAD_HARNESS_H
#define ZBRS_WORKLOAD_HARNESS_H

#include "zbrs/Support/JobHooks.h"
#include "zbrs/Workload/RepeatedInput.h"
#include "zbrs/Workload/Server.h"

#include <chrono>

namespace zbrs {

struct WorkloadOptions {
  std::vector<std::string> Command;
  // Optional shell commands.
  std::string Prepare; ///< The command to run before each workload run.
  std::string Ready;   ///< Succeeds once the server can take the load.
  std::string Load;    ///< If set, Command is a server and this its client.
  std::chrono::milliseconds ReadyTimeout = std::chrono::seconds(60);

  bool isServer() const { return !Load.empty(); }
};

struct RunFault {
  StringRef Party;       ///< "workload", "server" or "load".
  std::string Command;   ///< The failed command, as shown to the user.
  std::string What;      ///< The failure, such as "exited with status 3".
  std::string LastWords; ///< The end of the command's error output.
  std::string Remedy;    ///< Advice that replaces the default, if set.
};

struct RunEnd {
  std::optional<RunFault> Fault;
  double Seconds = 0;    ///< Wall time of the workload, or of a server's load.
  double CpuSeconds = 0; ///< For a server, its CPU time during the load.
  /// The signal, such as SIGSEGV, if a server crashed while shutting down.
  int ShutdownCrash = 0;
};

class Harness {
public:
  /// \p Scratch is a private directory. Unless \p IsRepeated, there is one run.
  Harness(const WorkloadOptions &Options, const JobHooks &Hooks,
          std::string Scratch, bool IsRepeated)
      : Options(Options), Hooks(Hooks), Scratch(std::move(Scratch)),
        Input(IsRepeated) {}

  /// Runs the Prepare command, if there is one. Call before each run.
  Error prepare() const;

  /// Runs the workload once. With a server, the command, program, mounts and
  /// OnHeld of \p Setup apply to the server, and the other fields to the load.
  Expected<RunEnd> run(const ProcessSetup &Setup);

  /// Runs the workload's command or, if there is a server, its load command.
  using Driver = llvm::function_ref<Expected<ProcessEnd>(const ProcessSetup &,
                                                         const Server *)>;
  /// Runs the workload once, calling \p Drive in place of runProcess(). If
  /// \p Setup has no command, the server is taken to be running already.
  Expected<RunEnd> run(const ProcessSetup &Setup, Driver Drive);

  std::string scratchFile(const Twine &Name) const {
    return (Scratch + "/" + Name).str();
  }

  const WorkloadOptions &Options;
  const JobHooks &Hooks;
  /// Whether perf_event_open is safe to call; a seccomp filter may kill for it.
  bool MayOpenEvents = false;

private:
  Expected<RunEnd> drive(const ProcessSetup &Setup, const Server *Running,
                         Driver Drive);
  Expected<std::optional<RunFault>> awaitReady(const Server &Running) const;
  Expected<RunEnd> serve(const ProcessSetup &Setup, Driver Drive);

  std::string Scratch;
  RepeatedInput Input;
  bool HasKilledServer = false;
};

/// Whether a run that took \p Later seconds of CPU time skipped most of the
/// work of an earlier run that took \p First seconds.
inline bool isIdle(double Later, double First) {
  return First > 0.05 && Later < First / 10;
}

std::string adviseToPrepare();

/// Warns that \p Run, such as "run 2", did far less work than \p First.
Diagnostic describeIdleRun(const Twine &Run, const Twine &First);

} // namespace zbrs

#endif // ZBRS_WORKLOAD_HARNESS_H
