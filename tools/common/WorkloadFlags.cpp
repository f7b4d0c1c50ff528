//===- WorkloadFlags.cpp - The flags for running and verifying ------------===//

#include "WorkloadFlags.h"

#include "FlagValues.h"

namespace zbrs {

void WorkloadFlags::addRunningTo(CommandLine &Flags) {
  Flags.section("The workload (each SCRIPT is for a shell)");
  Flags.text("prepare", "SCRIPT", Workload.Prepare,
             "run this before each run, as in 'make clean'");
  Flags.text(
      "load", "SCRIPT", Workload.Load,
      "COMMAND is a server: start it, run this, and end it with SIGTERM");
  Flags.text("ready", "SCRIPT", Workload.Ready,
             "before the load, repeat this until it succeeds");
  Flags.text("ready-timeout", "TIME", ReadyTimeout,
             "give up on --ready after TIME (default: 60s)");
}

void WorkloadFlags::addVerifyingTo(CommandLine &Flags) {
  Flags.number("verify-runs", "N", VerifyRuns, 2, 10'000,
               "timed runs of each binary (default: 10)");
  Flags.list("verify-file", "PATH", Verify.Files,
             "also compare this file or directory, which the workload writes; "
             "may be repeated");
  Flags.text("min-speedup", "RATIO", MinSpeedup,
             "fail, and write no binary, unless the CPU time falls by this "
             "ratio, such as 1.02");
}

Expected<std::optional<std::vector<std::string>>>
WorkloadFlags::parse(CommandLine &Flags, int Argc, char **Argv) {
  char **End = Argv + Argc;
  char **Dashes = std::find(Argv, End, StringRef("--"));
  if (Dashes != End)
    Workload.Command.assign(Dashes + 1, End);
  auto Operands = Flags.parse(int(Dashes - Argv), Argv);
  if (!Operands || !*Operands)
    return Operands;
  Verify.Runs = VerifyRuns.value_or(Verify.Runs);
  constexpr double MaxRatio = 1000;
  if (!MinSpeedup.empty() &&
      (StringRef(MinSpeedup).rtrim('x').getAsDouble(Verify.MinSpeedup) ||
       !(Verify.MinSpeedup > 0 && Verify.MinSpeedup < MaxRatio)))
    return failUsage("--min-speedup cannot be '" + MinSpeedup + "'",
                     "give a ratio, such as 1.02 for 2% faster");
  if (!Workload.Ready.empty() && !Workload.isServer())
    return failUsage("--ready is for a server, which needs a load",
                     "give the client's command with --load");
  if (ReadyTimeout.empty())
    return Operands;
  if (Workload.Ready.empty())
    return failUsage("--ready-timeout has no meaning without --ready",
                     "add that, or leave it out");
  if (Error Err = parseTime(ReadyTimeout, "--ready-timeout")
                      .moveInto(Workload.ReadyTimeout))
    return Err;
  return Operands;
}

} // namespace zbrs
