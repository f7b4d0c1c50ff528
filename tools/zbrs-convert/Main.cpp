//===- Main.cpp - Turn a recording into a profile -------------------------===//

#include "CommandLine.h"
#include "Console.h"

#include "zbrs/Driver/Convert.h"
#include "zbrs/Support/ShellQuote.h"

#include <csignal>

using namespace zbrs;

constexpr const char *Tool = "zbrs-convert";
constexpr const char *Usage =
    R"(Usage: zbrs-convert BINARY -p RECORDING -o PROFILE [flags]

Turns the branch stacks in a perf.data file into a profile of BINARY, a program
or a shared library, for 'llvm-bolt -data'.
)";

static void describeFlags(CommandLine &Flags, ConvertOptions &Options) {
  constexpr uint64_t MaxThreads = 1024;
  Flags.section("Files");
  Flags.text("perfdata,p", "FILE", Options.RecordingPath,
             "the recording; '-' is standard input (default: perf.data)");
  Flags.text("output,o", "FILE", Options.OutputPath,
             "the profile to write; '-' is standard output");
  Flags.flag("salvage", Options.Salvage,
             "use what is intact of a damaged recording");
  Flags.section("What to count");
  Flags.flag("ba", Options.Plain,
             "where each sample was taken, and not its branches");
  Flags.flag("impute-trace-fall-through", Options.ImputeRuns,
             "also estimate the run after each stack's newest branch");
  Flags.section("Finding the binary in the recording");
  Flags.flag("ignore-build-id", Options.Match.IgnoreBuildId,
             "go by name, even if the build ids differ");
  Flags.list("recorded-as", "PATH", Options.Match.RecordedAs,
             "use only the file that had this path; may be repeated");
  Flags.section("Speed");
  Flags.number("jobs,j", "N", Options.Threads, 1, MaxThreads,
               "the number of threads (default: all usable cores)");
}

static void printSummary(const Console &Out, const ConvertOptions &Options,
                         const ConvertSummary &Summary) {
  const Stats &Totals = Summary.Totals;
  std::string Read = countOf(Totals.Samples, "sample");
  if (!Options.Plain)
    Read += " with " + countOf(Totals.Entries, "branch", "branches");
  Out.say(formatv("read {0}; {1:P1} are in {2}", Read,
                  double(Summary.EntriesInside) / Totals.Entries,
                  Options.BinaryPath));
  if (Totals.Loads)
    Out.say(formatv("read {0}; {1:N} are of its data symbols",
                    countOf(Totals.Loads, "load"), Summary.LoadsInside));
  for (auto [What, Count] : Summary.Dropped)
    Out.say(formatv("dropped {0}: {1:N}", What, Count));
  if (!Totals.HasPredictions && !Options.Plain)
    Out.say("mispredictions are unknown: the recording has no prediction bits");
  Out.say(formatv("wrote {0} to {1}", countOf(Summary.Functions, "function"),
                  Options.OutputPath));
  if (Options.OutputPath != "-")
    Out.say(formatv("next: llvm-bolt {0} -data {1} -o {2}{3}{4}",
                    shellQuote(Options.BinaryPath),
                    shellQuote(Options.OutputPath),
                    shellQuote(Options.BinaryPath + ".bolt"),
                    Summary.HasRelocations ? " -reorder-functions=cdsort" : "",
                    // Blocks laid out by plain samples can slow a program down.
                    Options.Plain ? ""
                                  : " -reorder-blocks=ext-tsp -split-functions "
                                    "-split-all-cold"));
}

static Error run(const Console &Out, int Argc, char **Argv) {
  ConvertOptions Options{.RecordingPath = "perf.data"};
  CommandLine Flags(Tool, Usage, CommandLine::Operands::Files);
  describeFlags(Flags, Options);
  auto Operands = Flags.parse(Argc, Argv);
  if (!Operands || !*Operands)
    return Operands.takeError();

  StringRef Example =
      "for example: zbrs-convert ./app -p perf.data -o app.fdata";
  if ((*Operands)->size() != 1)
    return failUsage("name one binary", Example);
  if (Options.OutputPath.empty())
    return failUsage("name the profile to write with -o", Example);
  Options.BinaryPath = (*Operands)->front();

  std::vector<Diagnostic> Warnings;
  Expected<ConvertSummary> Summary = convert(Options, Warnings);
  for (const Diagnostic &Warning : Warnings)
    Out.warn(Warning);
  if (!Summary)
    return Summary.takeError();
  printSummary(Out, Options, *Summary);
  return Error::success();
}

int main(int Argc, char **Argv) {
  std::signal(SIGXFSZ, SIG_IGN); // A size limit is then an ordinary error.
  Console Out(Tool);
  return Out.finish(run(Out, Argc, Argv));
}
