//===- Harness.cpp - Runs a workload, any number of times -----------------===//

#include "zbrs/Workload/Harness.h"

#include "Capture.h"
#include "Reaper.h"
#include "ServerClock.h"

#include "zbrs/Support/SignalRelay.h"

#include "llvm/Support/Chrono.h"

#include <csignal>
#include <thread>

namespace zbrs {

using namespace std::chrono_literals;

Error Harness::prepare() const {
  if (Options.Prepare.empty())
    return Error::success();
  std::string Log = scratchFile("prepare.log");
  Expected<ProcessEnd> End = runProcess({.Command = inShell(Options.Prepare),
                                         .Stdout = Log,
                                         .Stderr = Log,
                                         .ReadsInput = false});
  if (!End || !End->failed())
    return End.takeError();
  return fail(formatv("{0} '{1}' {2}", Setting::Prepare, Options.Prepare,
                      End->describe()),
              quoteLastWords(Log) +
                  "it must succeed before every run, the first too");
}

Expected<RunEnd> Harness::drive(const ProcessSetup &Setup,
                                const Server *Running, Driver Drive) {
  ProcessSetup Driven = Setup;
  if (Options.isServer()) {
    Driven.Command = inShell(Options.Load);
    Driven.Program.clear();
    Driven.Mounts.clear();
    Driven.Redirections.clear();
    Driven.OnHeld = nullptr;
  }
  if (Running)
    Driven.IsOverdue = [&](double Seconds) {
      return Running->hasEnded() ||
             (Setup.IsOverdue && Setup.IsOverdue(Seconds));
    };
  ProcessEnd End;
  if (Error Err =
          Input.supply([&] { return Drive(Driven, Running).moveInto(End); }))
    return Err;
  RunEnd Result{.Seconds = End.Seconds, .CpuSeconds = End.CpuSeconds};
  if (End.failed())
    Result.Fault = {Options.isServer() ? "load" : "workload",
                    Options.isServer() ? Options.Load : Options.Command.front(),
                    End.describe(), quoteLastWords(Setup.Stderr)};
  return Result;
}

/// Retries the Ready command. Returns a fault on timeout or if the server ends.
Expected<std::optional<RunFault>>
Harness::awaitReady(const Server &Running) const {
  using Clock = std::chrono::steady_clock;
  Clock::time_point Start = Clock::now();
  auto IsOver = [&] {
    return Running.hasEnded() || Clock::now() - Start > Options.ReadyTimeout;
  };
  if (Options.Ready.empty())
    return std::nullopt;
  std::string Log = scratchFile("ready.log");
  while (true) {
    Expected<ProcessEnd> End =
        runProcess({.Command = inShell(Options.Ready),
                    .Stdout = Log,
                    .Stderr = Log,
                    .ReadsInput = false,
                    .IsOverdue = [&](double) { return IsOver(); }});
    if (!End)
      return End.takeError();
    if (!End->failed())
      return std::nullopt;
    if (IsOver())
      return RunFault{"server", Options.Command.front(),
                      formatv("was not ready after {0:F1} s: {1} '{2}' {3}",
                              Options.ReadyTimeout / 1.0s, Setting::Ready,
                              Options.Ready, End->describe()),
                      quoteLastWords(Log),
                      "mend that command, or raise " + Setting::ReadyTimeout};
    std::this_thread::sleep_for(
        std::clamp<Clock::duration>((Clock::now() - Start) / 8, 10ms, 250ms));
  }
}

Expected<RunEnd> Harness::serve(const ProcessSetup &Setup, Driver Drive) {
  ProcessSetup Own = Setup;
  std::unique_ptr<Capture> Log;
  if (!Own.Stderr.empty()) {
    if (Error Err = Capture::start().moveInto(Log))
      return Err;
    Own.Stdout = Own.Stderr = Log->path();
  }
  ServerClock Clock;
  Own.OnHeld = [&](pid_t Pid) {
    if (MayOpenEvents)
      Clock.attach(Pid);
    if (Setup.OnHeld)
      Setup.OnHeld(Pid);
  };
  Expected<Server> Running = Server::start(Own);
  if (!Running)
    return Running.takeError();
  Expected<std::optional<RunFault>> Unready = awaitReady(*Running);
  if (!Unready)
    return Unready.takeError();
  Clock.beginLoad(Running->rootPid());
  Expected<RunEnd> Result =
      *Unready ? RunEnd{*Unready} : drive(Setup, &*Running, Drive);
  Clock.endLoad();
  // A failed load may mean a dying server, so give the server time to exit.
  if (!Result || Result->Fault)
    std::this_thread::sleep_for(100ms);

  ServerEnd End = Running->stop();
  if (End.WasEarly && !pendingInterrupt()) {
    llvm::consumeError(Result.takeError());
    End.WasStopped = false;
    if (Log)
      Log->finish(deadlineForLateOutput());
    return RunEnd{RunFault{
        "server", Options.Command.front(),
        End.describe() +
            (*Unready ? " before it was ready" : " before the load was done"),
        Log ? quoteEnd(Log->tail()) : "",
        "it must run until it gets SIGTERM; see that no other instance is up"}};
  }
  if (End.WasStopped && !std::exchange(HasKilledServer, true))
    Hooks.OnWarning(
        {formatv("the server was killed, as it had not ended {0} after SIGTERM",
                 ShutdownTime),
         "have it exit on that signal"});
  if (!Result)
    return Result;
  if (Result->Fault && !*Unready && Options.Ready.empty())
    Result->Fault->Remedy = "if the server was not up yet, give " +
                            Setting::Ready +
                            " a command that succeeds once it is";
  Result->CpuSeconds = Clock.secondsInLoad(End.CpuSeconds);
  if (llvm::is_contained({SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP},
                         End.Signal))
    Result->ShutdownCrash = End.Signal;
  return Result;
}

Expected<RunEnd> Harness::run(const ProcessSetup &Setup, Driver Drive) {
  if (Options.isServer() && !Setup.Command.empty())
    return serve(Setup, Drive);
  return drive(Setup, nullptr, Drive);
}

Expected<RunEnd> Harness::run(const ProcessSetup &Setup) {
  return run(Setup, [](const ProcessSetup &Driven, const Server *) {
    return runProcess(Driven);
  });
}

std::string adviseToPrepare() {
  return "if the workload skips what is done already, as make does, undo that "
         "work with " +
         Setting::Prepare;
}

Diagnostic describeIdleRun(const Twine &Run, const Twine &First) {
  return {(Run + " hardly used the binary, compared with " + First).str(),
          adviseToPrepare()};
}

} // namespace zbrs
