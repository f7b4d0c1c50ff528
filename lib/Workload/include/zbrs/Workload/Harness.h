//===- Harness.h - Runs a workload, any number of times -------------------===//
//
// While a workload runs, this process's standard input is replaced.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_WORKLOAD_HARNESS_H
#define ZBRS_WORKLOAD_HARNESS_H

#include "zbrs/Workload/RepeatedInput.h"
#include "zbrs/Workload/Server.h"

#include <chrono>

namespace zbrs {

struct WorkloadOptions {
  std::vector<std::string> Command;
  // These are for a shell, and may be empty.
  std::string Prepare; ///< Runs before each run.
  std::string Ready;   ///< Succeeds once the server can take the load.
  std::string Load;    ///< With one, Command starts a server.
  std::chrono::milliseconds ReadyTimeout = std::chrono::seconds(60);

  bool isServer() const { return !Load.empty(); }
};

/// Both must be set.
struct JobHooks {
  std::function<void(const Twine &)> OnStep;
  std::function<void(const Diagnostic &)> OnWarning;
};

/// What went wrong in a run.
struct RunFault {
  StringRef Party;       ///< "workload", "server" or "load".
  std::string Command;   ///< By which the user knows the party.
  std::string What;      ///< Such as "exited with status 3".
  std::string LastWords; ///< From quoteLastWords().
  std::string Remedy;    ///< If it is not the usual one.
};

struct RunEnd {
  std::optional<RunFault> Fault;
  double Seconds = 0;    ///< The load's, if there is one.
  double CpuSeconds = 0; ///< A server's, during the load.
  /// The signal for a fault of its own that a server died of after SIGTERM.
  int ShutdownCrash = 0;
};

class Harness {
public:
  /// \p Scratch is a private directory. Unless \p IsRepeated, there is one run.
  Harness(const WorkloadOptions &Options, const JobHooks &Hooks,
          std::string Scratch, bool IsRepeated)
      : Options(Options), Hooks(Hooks), Scratch(std::move(Scratch)),
        Input(IsRepeated) {}

  /// Comes before each run.
  Error prepare() const;

  /// Runs the workload. For a server, the program, mounts and OnHeld of \p
  /// Setup are the server's, and the rest is the load's.
  Expected<RunEnd> run(const ProcessSetup &Setup);

  /// Runs a command: the workload, or else the load of the server.
  using Driver = llvm::function_ref<Expected<ProcessEnd>(const ProcessSetup &,
                                                         const Server *)>;
  /// Leaves to \p Drive what runProcess() would do. With no command in \p
  /// Setup, the server is up already.
  Expected<RunEnd> run(const ProcessSetup &Setup, Driver Drive);

  std::string scratchFile(const Twine &Name) const {
    return (Scratch + "/" + Name).str();
  }

  const WorkloadOptions &Options;
  const JobHooks &Hooks;
  /// Whether perf events may be tried, which a seccomp filter can make fatal.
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

/// Whether a run that took \p Later seconds of CPU time has left out most of
/// the work of one that took \p First.
inline bool isIdle(double Later, double First) {
  return First > 0.05 && Later < First / 10;
}

std::string adviseToPrepare();

/// The warning that \p Run, such as "run 2", did little of what \p First did.
Diagnostic describeIdleRun(const Twine &Run, const Twine &First);

} // namespace zbrs

#endif // ZBRS_WORKLOAD_HARNESS_H
