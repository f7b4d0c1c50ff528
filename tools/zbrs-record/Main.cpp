//===- Main.cpp - Records the branches that a command takes ---------------===//

#include "CommandLine.h"
#include "Console.h"

#include "zbrs/Driver/Record.h"
#include "zbrs/Support/ShellQuote.h"

#include "llvm/Support/Path.h"

#include <cstring>

using namespace zbrs;

constexpr StringRef Tool = "zbrs-record";
constexpr StringRef Usage =
    R"(Usage: zbrs-record [FLAGS] [--] COMMAND [ARGS...]

Runs COMMAND and records the branches that it, its threads and its children
take, as a perf.data for zbrs-convert. Exits with COMMAND's status.

Example:
  zbrs-record -o perf.data -- ./app input.txt
)";

/// Returns nothing if --help or --version was all that was asked.
static Expected<std::optional<RecordOptions>> parseFlags(int Argc,
                                                         char **Argv) {
  RecordOptions Options;
  SoftOptions &Sampling = Options.Sampling;
  std::optional<uint64_t> Depth;
  std::optional<uint64_t> Frequency;
  CommandLine Flags(Tool, Usage, CommandLine::Operands::Command);
  Flags.section("Recording");
  Flags.text("output,o", "FILE", Options.Output,
             "where to write (default: perf.data); an earlier FILE is kept as "
             "FILE.old");
  Flags.text("source", "NAME", Options.Source,
             "auto (default), or step, which follows the program with ptrace");
  Flags.number("depth", "N", Depth, 2, SoftOptions::MaxDepth,
               "branches in a stack (default: 16)");
  Flags.number("freq,F", "N", Frequency, 1, SoftOptions::MaxFrequency,
               "stacks for each second of CPU time (default: 1000)");
  Flags.flag("every-branch", Sampling.EveryBranch,
             "record every taken branch: exact, but thousands of times slower");
  Flags.flag("skip-loader", Sampling.SkipLoader,
             "with --every-branch, save time by leaving out the dynamic "
             "loader's start-up and the constructors of shared libraries");

  auto Operands = Flags.parse(Argc, Argv);
  if (!Operands)
    return Operands.takeError();
  if (!*Operands)
    return std::nullopt;
  Options.Command = std::move(**Operands);
  if (Options.Command.empty())
    return failUsage("no command to record",
                     "name one: zbrs-record -- ./app ARGS");
  if (Frequency && Sampling.EveryBranch)
    return failUsage("--freq has no meaning with --every-branch",
                     "leave out one of the two");
  if (Sampling.SkipLoader && !Sampling.EveryBranch)
    return failUsage("--skip-loader has no meaning without --every-branch",
                     "add --every-branch, or leave it out");
  Sampling.Depth = Depth.value_or(Sampling.Depth);
  Sampling.Frequency = Frequency.value_or(Sampling.Frequency);
  Options.Invocation.assign(Argv, Argv + Argc);
  return Options;
}

static std::string quotePath(const std::string &Path) {
  return shellQuote(Path.starts_with('-') ? "./" + Path : Path);
}

static void report(const Console &Out, const RecordOptions &Options,
                   const RecordResult &Result) {
  if (Result.Signal)
    Out.say(formatv("'{0}' was ended by signal {1} ({2})",
                    Options.Command.front(), Result.Signal,
                    ::strsignal(Result.Signal)));
  for (const Diagnostic &Warning : Result.Warnings)
    Out.warn(Warning);
  Out.say(formatv("wrote {0} with {1} to '{2}' ({3}, source: {4})",
                  countOf(Result.Stacks, "stack"),
                  countOf(Result.Branches, "branch", "branches"),
                  Options.Output, countOf(Result.FileSize, "byte"),
                  Result.Source));
  if (!Result.Stacks) {
    Out.warn({"the recording holds no stacks",
              "give the command more work, or use --every-branch"});
    return;
  }
  std::string Profile =
      (llvm::sys::path::filename(Result.Program) + ".fdata").str();
  Out.say(formatv("next: zbrs-convert {0} -p {1} -o {2}",
                  quotePath(Result.Program), quotePath(Options.Output),
                  quotePath(Profile)));
}

static int reportFailure(const Console &Out, Error Err) {
  std::optional<int> LaunchStatus;
  int Status = Out.finish(llvm::handleErrors(
      std::move(Err), [&](std::unique_ptr<LaunchFailure> Launch) {
        LaunchStatus = Launch->ExitStatus;
        return Error(std::move(Launch));
      }));
  return LaunchStatus.value_or(Status);
}

int main(int Argc, char **Argv) {
  Console Out(Tool);
  Expected<std::optional<RecordOptions>> Options = parseFlags(Argc, Argv);
  if (!Options)
    return Out.finish(Options.takeError());
  if (!*Options)
    return 0;
  Expected<RecordResult> Result = record(**Options);
  if (!Result)
    return reportFailure(Out, Result.takeError());
  report(Out, **Options, *Result);
  return Result->ExitStatus;
}
