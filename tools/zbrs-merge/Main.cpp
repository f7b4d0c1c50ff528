//===- Main.cpp - Add up profiles -----------------------------------------===//

#include "CommandLine.h"
#include "Console.h"
#include "FlagValues.h"
#include "Resources.h"

#include "Merge.h"

using namespace zbrs;

constexpr const char *Usage =
    R"(Usage: zbrs-merge [-o OUTPUT] INPUT...

Adds up fdata profiles, YAML profiles or counts files, all of one kind. An INPUT
is a file, a directory to search recursively, or '-' for standard input.
It takes the command line of merge-fdata.
)";

static Error takeInputs(std::span<const std::string> Plain,
                        std::span<const std::string> Weighted,
                        std::span<const std::string> Lists,
                        std::vector<WeightedInput> &Inputs) {
  if (Plain.empty() && Weighted.empty() && Lists.empty())
    return failUsage("no input is named", "write: zbrs-merge -o SUM FILE...");
  for (const std::string &Path : Plain)
    Inputs.push_back({Path});
  for (StringRef Text : Weighted)
    if (Error Err = parseWeightedInput(Text).moveInto(Inputs.emplace_back()))
      return Err;
  for (StringRef List : Lists)
    if (Error Err = readInputList(List, Inputs))
      return Err;
  return Error::success();
}

static Expected<std::optional<MergeOptions>> parseFlags(int Argc, char **Argv) {
  MergeOptions Options;
  std::vector<std::string> Weighted, Lists;
  std::string Output = "-", Print = "none", Since;
  bool IsQuiet = false, Ignored = false;
  CommandLine Flags("zbrs-merge", Usage, CommandLine::Operands::Files);
  Flags.section("Input");
  Flags.list("weighted-input", "W,FILE", Weighted,
             "an input whose counts are multiplied by W");
  Flags.list("input-files,f", "LIST", Lists,
             "a file with a FILE or W,FILE on each line");
  Flags.text("since", "TIME", Since, SinceHelp);
  Flags.flag("skip-damaged", Options.SkipDamaged,
             "leave out the whole of each damaged file");
  Flags.number("jobs,j", "N", Options.Threads, 1, 1024,
               "the number of threads (default: all usable cores)");
  Flags.alias("num-threads", "jobs");
  Flags.section("Output");
  Flags.text("output,o", "FILE", Output,
             "where the sum goes; it may be an input (default: standard "
             "output)");
  Flags.flag("quiet,q", IsQuiet, "do not write the sum to standard output");
  Flags.text("print", "COUNT", Print,
             "rank the functions on standard error, by 'exec' or 'branches'");
  // What every LLVM tool takes, and so merge-fdata.
  Flags.section("");
  Flags.flag("print-options", Ignored, "");
  Flags.alias("print-all-options", "print-options");
  for (StringRef Name : {"help-hidden", "help-list", "help-list-hidden"})
    Flags.alias(Name, "help");

  auto Operands = Flags.parse(Argc, Argv);
  if (!Operands)
    return Operands.takeError();
  if (!*Operands)
    return std::nullopt;
  if (Print == "exec")
    Options.Ranking = FunctionRanking::Executions;
  else if (Print == "branches")
    Options.Ranking = FunctionRanking::Branches;
  else if (Print != "none")
    return failUsage("unknown count '" + Print + "'",
                     "--print takes exec, branches or none");
  if (Error Err = parseSince(Since).moveInto(Options.Since))
    return Err;
  if (!IsQuiet || Output != "-")
    Options.Output = Output;
  if (Error Err = takeInputs(**Operands, Weighted, Lists, Options.Inputs))
    return Err;
  return Options;
}

static Error run(const Console &Out, int Argc, char **Argv) {
  Expected<std::optional<MergeOptions>> Parsed = parseFlags(Argc, Argv);
  if (!Parsed || !*Parsed)
    return Parsed.takeError();
  const MergeOptions &Options = **Parsed;
  std::vector<Diagnostic> Warnings;
  Expected<std::vector<RankedFunction>> Ranking = merge(Options, Warnings);
  for (const Diagnostic &Warning : Warnings)
    Out.warn(Warning);
  if (!Ranking || Options.Ranking == FunctionRanking::None)
    return Ranking.takeError();
  // Scripts read this from merge-fdata, so it has the same form.
  llvm::errs() << "Functions sorted by "
               << (Options.Ranking == FunctionRanking::Executions
                       ? "execution"
                       : "total branch")
               << " count:\n";
  for (const auto &[Name, Count] : *Ranking)
    llvm::errs() << Name << " : " << Count << '\n';
  return Error::success();
}

int main(int Argc, char **Argv) {
  keepFreedMemory();
  exitOnLackOfResources("zbrs-merge");
  Console Out("zbrs-merge");
  return Out.finish(run(Out, Argc, Argv));
}
