//===- WorkloadReport.cpp - What a tool says of the runs it makes ---------===//

#include "WorkloadReport.h"

#include "zbrs/Support/AtomicOutput.h"
#include "zbrs/Support/SignalRelay.h"
#include "zbrs/Workload/SupervisedJob.h"

#include "llvm/ADT/StringExtras.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

namespace zbrs {

JobHooks printTo(const Console &Out) {
  return {.OnStep = [&](const Twine &Line) { Out.say(Line); },
          .OnWarning = [&](const Diagnostic &Warning) { Out.warn(Warning); }};
}

static std::string describe(const Speedup &Change) {
  std::string Verdict = "the difference is within the noise";
  if (!Change.isNoise())
    Verdict =
        formatv("{0} {1:F3}x", Change.Ratio > 1 ? "speed-up" : "slowed down to",
                Change.Ratio);
  return formatv("{0:F3} s before, {1:F3} s after: {2} (95% confidence: "
                 "{3:F3}x to {4:F3}x)",
                 Change.Mean.Before, Change.Mean.After, Verdict, Change.Low,
                 Change.High);
}

std::vector<std::pair<std::string, std::string>>
describeTimings(const Verification &Result, const WorkloadOptions &Workload) {
  bool IsServer = Workload.isServer();
  return {
      {IsServer ? "the server's CPU time" : "CPU time", describe(Result.Cpu)},
      {IsServer ? "the load's elapsed time" : "elapsed",
       describe(Result.Elapsed)}};
}

void report(const Console &Out, const Verification &Result,
            const WorkloadOptions &Workload) {
  Out.say("the same with both binaries: " + llvm::join(Result.Equal, ", "));
  for (const auto &[Name, Before, After] : Result.Counters)
    Out.say(formatv("{0,-26} {1,15:N} before {2,15:N} after{3}", Name, Before,
                    After,
                    Before ? formatv(" ({0}{1:P1})", After < Before ? "" : "+",
                                     double(After) / double(Before) - 1)
                                 .str()
                           : ""));
  if (Result.IsSilent && !Workload.isServer())
    Out.say(
        "the workload printed nothing; --verify-file compares what it writes");
  for (const auto &[What, Text] : describeTimings(Result, Workload))
    Out.say(formatv("{0,-9} {1}", What + ":", Text));
}

Error checkSpeedup(const Verification &Result, const VerifyOptions &Options) {
  if (Result.passes(Options))
    return Error::success();
  return fail(formatv("the speed-up is {0:F3}x, and --min-speedup asks for "
                      "{1:F3}x",
                      Result.Cpu.Ratio, Options.MinSpeedup),
              Result.Cpu.High < Options.MinSpeedup
                  ? "keep the original, or ask for less"
                  : "the noise is larger than the shortfall; give more "
                    "--verify-runs");
}

llvm::json::Value toJson(const Verification &Result,
                         const VerifyOptions &Options) {
  using namespace llvm::json;
  auto Timing = [](const Speedup &Change) {
    return Object{{"seconds_before", Change.Mean.Before},
                  {"seconds_after", Change.Mean.After},
                  {"speedup", Change.Ratio},
                  {"low", Change.Low},
                  {"high", Change.High}};
  };
  Object Counters;
  for (const auto &[Name, Before, After] : Result.Counters)
    Counters[Name] = Object{{"before", Before}, {"after", After}};
  return Object{{"passed", Result.passes(Options)},
                {"runs", Options.Runs},
                {"equal", Array(llvm::map_range(Result.Equal, asUnicode))},
                {"cpu", Timing(Result.Cpu)},
                {"elapsed", Timing(Result.Elapsed)},
                {"counters", std::move(Counters)}};
}

Error writeJson(StringRef Path, const llvm::json::Value &Value) {
  return Path.empty() ? Error::success()
                      : writeAtomically(Path, formatv("{0:2}\n", Value).str());
}

void continueUnderReaper(const Console &Out) {
  Expected<std::optional<int>> Ended = forkSupervisedJob();
  if (!Ended)
    ::_exit(Out.finish(Ended.takeError()));
  std::optional<int> Status = *Ended;
  if (!Status)
    return;
  if (WIFSIGNALED(*Status)) {
    ::prctl(PR_SET_DUMPABLE, 0); // A core dump would replace that of the job.
    sigset_t Fatal;
    sigemptyset(&Fatal);
    sigaddset(&Fatal, WTERMSIG(*Status));
    std::signal(WTERMSIG(*Status), SIG_DFL);
    std::raise(WTERMSIG(*Status));
    ::sigprocmask(SIG_UNBLOCK, &Fatal, nullptr);
  }
  ::_exit(WIFEXITED(*Status) ? WEXITSTATUS(*Status) : 128 + WTERMSIG(*Status));
}

int finishJob(const Console &Out, Error Err) {
  // A shell leaves its loop or script only if its child died of the signal.
  if (int Signal = pendingInterrupt()) {
    std::signal(Signal, SIG_DFL);
    std::raise(Signal);
  }
  return Out.finish(std::move(Err));
}

} // namespace zbrs
