//===- Main.cpp - Show what a recording holds -----------------------------===//

#include "CommandLine.h"
#include "Console.h"

#include "zbrs/Driver/Report.h"

#include <csignal>

using namespace zbrs;

constexpr const char *Usage =
    R"(Usage: zbrs-report -p RECORDING [--json | --stacks]

Shows the samples, the events and the sampled files of a recording. It needs no
binary.
)";

static Expected<std::optional<ReportOptions>> parseFlags(int Argc,
                                                         char **Argv) {
  ReportOptions Options;
  std::vector<std::string> Inputs;
  bool Json = false, Stacks = false;
  CommandLine Flags("zbrs-report", Usage, CommandLine::Operands::Files);
  Flags.section("Input");
  Flags.list("perfdata,p", "FILE", Inputs,
             "perf.data, or the text of 'perf script'; '-' is standard input "
             "(default: perf.data)");
  Flags.flag("salvage", Options.Salvage,
             "use what is intact of a damaged recording");
  Flags.section("Output");
  Flags.flag("json", Json, "print the report as JSON");
  Flags.flag("stacks", Stacks, "print each sample instead, in time order");

  auto Operands = Flags.parse(Argc, Argv);
  if (!Operands)
    return Operands.takeError();
  if (!*Operands)
    return std::nullopt;
  if (!(*Operands)->empty())
    return failUsage("unexpected '" + (*Operands)->front() + "'",
                     "name the recording with -p");
  if (Inputs.size() > 1)
    return failUsage("a report is of one recording", "give -p once");
  if (Json && Stacks)
    return failUsage("--json and --stacks exclude each other", "pass only one");
  if (!Inputs.empty())
    Options.Input = Inputs.front();
  if (Json || Stacks)
    Options.Format = Json ? ReportFormat::Json : ReportFormat::Stacks;
  return Options;
}

static Error run(const Console &Out, int Argc, char **Argv) {
  Expected<std::optional<ReportOptions>> Parsed = parseFlags(Argc, Argv);
  if (!Parsed || !*Parsed)
    return Parsed.takeError();
  std::vector<Diagnostic> Warnings;
  Error Err = report(**Parsed, Warnings);
  for (const Diagnostic &Warning : Warnings)
    Out.warn(Warning);
  return Err;
}

int main(int Argc, char **Argv) {
  std::signal(SIGXFSZ, SIG_IGN); // A size limit is then an ordinary error.
  Console Out("zbrs-report");
  return Out.finish(run(Out, Argc, Argv));
}
