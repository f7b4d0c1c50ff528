//===- Main.cpp - Makes a binary faster for a workload --------------------===//

#include "CommandLine.h"
#include "Console.h"
#include "RateFlags.h"

#include "zbrs/Optimize/Optimize.h"
#include "zbrs/Support/SignalRelay.h"

#include "llvm/ADT/StringExtras.h"

#include <csignal>

using namespace zbrs;

constexpr StringRef Tool = "zbrs-optimize";
constexpr StringRef Usage =
    R"(Usage: zbrs-optimize BINARY [FLAGS] -- COMMAND [ARGS...]
       zbrs-optimize BINARY [FLAGS] --profile FILE

Records COMMAND, and has llvm-bolt lay out a copy of BINARY for that work.
BINARY is a program or a shared library, linked with -Wl,--emit-relocs. COMMAND
is the program itself, or anything that starts or loads it.

Examples:
  zbrs-optimize ./app -o app.bolt --verify -- ./app input.txt
  zbrs-optimize libfoo.so --save-profile foo.fdata -- ./run-tests.sh
  zbrs-optimize ./app --profile perf.data
)";

static Error checkFlags(const OptimizeOptions &Options) {
  if (Options.Command.empty() && Options.Verify)
    return failUsage("--verify needs a workload to run",
                     "put its command after '--'");
  if (Options.Command.empty() && Options.Profile.empty())
    return failUsage("no workload to record",
                     "put its command after '--', or give a --profile");
  if (Options.Profile.empty())
    return checkOneRate(Options.Sampling, Options.Overhead);
  if (!Options.Command.empty() && !Options.Verify)
    return failUsage("with --profile, the command would never run",
                     "leave out one of the two, or add --verify");
  if (Options.Runs > 1 || Options.Sampling.Source || Options.Instruments)
    return failUsage("--runs and --source have no meaning with --profile",
                     "leave them out, as nothing is recorded");
  if (Options.Sampling.hasRate() || Options.Overhead)
    return failUsage("-c, -F and --overhead have no meaning with --profile",
                     "leave them out, as nothing is recorded");
  return Error::success();
}

/// Returns nothing if it has answered --help or --version.
static Expected<std::optional<OptimizeOptions>> parseFlags(int Argc,
                                                           char **Argv) {
  OptimizeOptions Options;
  std::optional<uint64_t> Runs, VerifyRuns;
  std::string Source = "auto";
  RateFlags Rate;
  CommandLine Flags(Tool, Usage, CommandLine::Operands::Files);
  Flags.section("Output");
  Flags.text("output,o", "FILE", Options.Output,
             "the optimised binary (default: BINARY.bolt)");
  Flags.text("save-profile", "FILE", Options.SavedProfile,
             "keep the profile: as YAML if FILE ends in .yaml, else as fdata");
  Flags.section("The profile");
  Flags.number("runs", "N", Runs, 1, 10'000,
               "record the workload N times (default: 1)");
  Flags.text(
      "source", "NAME", Source,
      "what to record with: auto (default) takes the best of brs (Zen3), "
      "lbr (other branch hardware), soft (any x86-64) and instrument (any "
      "machine; llvm-bolt puts counters in a copy); or step, ibs "
      "or ip, as for zbrs-record");
  Rate.addTo(Flags);
  Flags.number(
      "overhead", "PERCENT", Options.Overhead, 1, 1000,
      "with soft, about the most CPU time that recording may add (default: "
      "400, and far less once no new branches turn up)");
  Flags.text(
      "profile,p", "FILE", Options.Profile,
      "use this fdata, YAML, recording or counts file, and record nothing");
  Flags.section("llvm-bolt");
  Flags.text("bolt", "PATH", Options.Bolt,
             "the one to run (default: llvm-bolt on PATH, or else the newest "
             "that is installed)");
  Flags.list("bolt-arg", "ARG", Options.BoltArgs,
             "one more argument for it, which overrides the defaults; may be "
             "repeated");
  Flags.flag("verbose,v", Options.ShowsBoltLog, "show what it prints");
  Flags.section("Checking the result");
  Flags.flag("verify", Options.Verify,
             "run the workload on both binaries, compare what it prints, and "
             "measure the speed-up");
  Flags.number("verify-runs", "N", VerifyRuns, 2, 10'000,
               "timed runs of each binary (default: 10); implies --verify");
  Flags.section("");
  Flags.text("sysroot", "DIR", Options.Sysroot, "");

  char **End = Argv + Argc;
  char **Dashes = std::find(Argv, End, StringRef("--"));
  if (Dashes != End)
    Options.Command.assign(Dashes + 1, End);
  auto Operands = Flags.parse(int(Dashes - Argv), Argv);
  if (!Operands)
    return Operands.takeError();
  if (!*Operands)
    return std::nullopt;
  if (size_t Count = (*Operands)->size(); Count != 1)
    return failUsage(Count ? "more than one binary is named"
                           : "no binary to optimise",
                     "name one, and put the workload after '--': "
                     "zbrs-optimize ./app -- ./app ARGS");
  Options.Binary = (*Operands)->front();
  if (Options.Output.empty())
    Options.Output = Options.Binary + ".bolt";
  Options.Runs = Runs.value_or(Options.Runs);
  Options.Verify |= VerifyRuns.has_value();
  Options.VerifyRuns = VerifyRuns.value_or(Options.VerifyRuns);
  constexpr StringRef Instrument = "instrument";
  Options.Instruments = Source == Instrument;
  if (!Options.Instruments)
    if (Error Err =
            parseSource(Source, Instrument).moveInto(Options.Sampling.Source))
      return Err;
  if (Error Err = Rate.applyTo(Options.Sampling))
    return Err;
  if (Error Err = checkFlags(Options))
    return Err;
  return Options;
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

static void report(const Console &Out, const Coverage &Layout) {
  Out.say(formatv("moved {0:N} function{1}, with {2:P1} of the profile",
                  Layout.MovedFunctions, Layout.MovedFunctions == 1 ? "" : "s",
                  Layout.MovedShare));
  for (const auto &[Name, Share, Reason] : Layout.Unmoved)
    Out.say(formatv("not moved: {0}, with {1:P1}: {2}", Name, Share, Reason));
  if (!Layout.MovedFunctions)
    Out.warn({"no function was moved, so the output is no faster",
              "keep the original"});
  Out.say(formatv("size: {0:N} bytes before, {1:N} after", Layout.SizeBefore,
                  Layout.SizeAfter));
}

static void report(const Console &Out, const Verification &Result) {
  Out.say("the same with both binaries: " + llvm::join(Result.Equal, ", "));
  for (const auto &[Name, Before, After] : Result.Counters)
    Out.say(formatv("{0,-26} {1,15:N} before {2,15:N} after{3}", Name, Before,
                    After,
                    Before ? formatv(" ({0}{1:P1})", After < Before ? "" : "+",
                                     double(After) / double(Before) - 1)
                                 .str()
                           : ""));
  Out.say("CPU time: " + describe(Result.Cpu));
  Out.say("elapsed:  " + describe(Result.Elapsed));
  if (Result.Elapsed.High < 1)
    Out.warn({"the optimised binary is slower on this workload",
              "keep the original, or record more with --runs"});
}

static Error run(const Console &Out, int Argc, char **Argv) {
  Expected<std::optional<OptimizeOptions>> Parsed = parseFlags(Argc, Argv);
  if (!Parsed || !*Parsed)
    return Parsed.takeError();
  const OptimizeOptions &Options = **Parsed;
  SignalRelay Relay(SignalRelay::Policy::EndJob);
  Expected<OptimizeResult> Result = optimize(
      Options,
      {.OnStep = [&](const Twine &Line) { Out.say(Line); },
       .OnWarning = [&](const Diagnostic &Warning) { Out.warn(Warning); }});
  if (!Result)
    return Result.takeError();
  report(Out, Result->Layout);
  Out.say("wrote " + Options.Output);
  if (Result->Verified)
    report(Out, *Result->Verified);
  else
    Out.say("the output has not been run; --verify checks it and times it");
  return Error::success();
}

int main(int Argc, char **Argv) {
  Console Out(Tool);
  Error Err = run(Out, Argc, Argv);
  // A shell leaves its loop or script only if its child died of the signal.
  if (int Signal = pendingInterrupt()) {
    std::signal(Signal, SIG_DFL);
    std::raise(Signal);
  }
  return Out.finish(std::move(Err));
}
