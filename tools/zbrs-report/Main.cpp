//===- Main.cpp - Show what a recording holds -----------------------------===//

#include "CommandLine.h"
#include "Console.h"
#include "FlagValues.h"
#include "Resources.h"

#include "Report.h"

#include "llvm/BinaryFormat/Magic.h"

using namespace zbrs;

constexpr const char *Usage =
    R"(Usage: zbrs-report BINARY -p FILE [--json | --html PAGE] [--function NAME]
       zbrs-report [BINARY] --diff A B [--json] [--top N]
       zbrs-report -p RECORDING [--json | --stacks]

With a binary, says whether a recording has enough data, whether layout is
likely to pay, and what is hot. FILE, A and B are recordings, counts, fdata or
YAML.
With no binary, shows the samples, events and sampled files of a recording.
)";

static Error takeFiles(std::vector<std::string> Operands,
                       const std::vector<std::string> &Inputs, bool IsDiff,
                       ReportOptions &Options) {
  if (IsDiff) {
    if (!Inputs.empty() || Operands.size() < 2 || Operands.size() > 3)
      return failUsage("--diff takes two files, and no -p",
                       "write: zbrs-report [BINARY] --diff A B");
    Options.SecondInput = Operands.back();
    Options.Inputs = {Operands[Operands.size() - 2]};
    Operands.resize(Operands.size() - 2);
  }
  if (Inputs.size() > 1 && Operands.empty())
    return failUsage("without a binary, a report is of one recording",
                     "name the binary, or give -p once");
  if (!Inputs.empty())
    Options.Inputs = Inputs;
  if (Operands.empty())
    return Error::success();
  llvm::file_magic Magic;
  if (Operands.size() > 1 || (!IsDiff && Inputs.empty() &&
                              !llvm::identify_magic(Operands.front(), Magic) &&
                              Magic == llvm::file_magic::unknown))
    return failUsage("unexpected '" + Operands.back() + "'",
                     "name the recording with -p");
  Options.Binary = Operands.front();
  return Error::success();
}

static Expected<std::optional<ReportOptions>> parseFlags(int Argc,
                                                         char **Argv) {
  ReportOptions Options;
  std::vector<std::string> Inputs;
  std::optional<uint64_t> Top, Inside;
  std::vector<std::string> Functions;
  std::string Since;
  bool Json = false, Stacks = false, IsDiff = false;
  CommandLine Flags("zbrs-report", Usage, CommandLine::Operands::Files);
  Flags.section("Input");
  Flags.list("perfdata,p", "FILE", Inputs,
             "perf.data, the text of 'perf script', counts, a profile, or a "
             "directory of them; '-' is standard input; several give the sum "
             "(default: perf.data)");
  Flags.text("since", "TIME", Since, SinceHelp);
  Flags.flag("diff", IsDiff, "compare the last two files named");
  Flags.flag("salvage", Options.Salvage,
             "use what is intact of a damaged recording");
  Flags.section("The binary");
  Flags.list("debug-file-directory", "DIR", Options.DebugDirectories,
             "where separate debug files are (default: /usr/lib/debug)");
  Flags.list("old-binary", "FILE", Options.OldBinaries,
             "an earlier build that an input is of, or a directory of them; "
             "may be repeated");
  Flags.flag("ignore-build-id", Options.Match.IgnoreBuildId,
             "find it in the recording by its name");
  Flags.list("recorded-as", "PATH", Options.Match.RecordedAs,
             "the path under which it ran");
  Flags.flag("allow-stripped", Options.AllowStripped,
             "accept one that has no symbol table");
  Flags.section("Output");
  Flags.flag("json", Json, "print the report as JSON");
  Flags.text("html", "PAGE", Options.HtmlPath,
             "write it as one self-contained web page");
  Flags.number("top", "N", Top, 1, UINT32_MAX,
               "list this many functions and branches (default: 20, or 200 "
               "with --html)");
  Flags.number("inside", "N", Inside, 0, UINT32_MAX,
               "look inside this many of the hottest functions (default: 0, or "
               "30 with --html)");
  Flags.list("function", "NAME", Functions,
             "look inside this one; may be repeated");
  Flags.flag("source-text", Options.WithSourceText,
             "quote the source of the code that is shown");
  Flags.flag("stacks", Stacks, "print each sample instead, in time order");

  auto Operands = Flags.parse(Argc, Argv);
  if (!Operands)
    return Operands.takeError();
  if (!*Operands)
    return std::nullopt;
  if (Error Err = takeFiles(**Operands, Inputs, IsDiff, Options))
    return Err;
  if (Error Err = parseSince(Since).moveInto(Options.Since))
    return Err;
  if (Json && Stacks)
    return failUsage("--json and --stacks exclude each other", "pass only one");
  if (Stacks && (IsDiff || !Options.Binary.empty()))
    return failUsage("--stacks takes one recording, and no binary",
                     "write: zbrs-report -p RECORDING --stacks");
  if (Top && !IsDiff && Options.Binary.empty())
    return failUsage("--top needs a binary, or --diff",
                     "write: zbrs-report BINARY -p FILE --top N");
  bool IsPage = !Options.HtmlPath.empty();
  if (IsPage && (Json || IsDiff))
    return failUsage(formatv("--html and {0} exclude each other",
                             Json ? "--json" : "--diff"),
                     "pass only one");
  if (IsPage && Options.Binary.empty())
    return failUsage("--html needs a binary",
                     "write: zbrs-report BINARY -p FILE --html PAGE");
  if ((Inside || !Functions.empty() || Options.WithSourceText) &&
      (IsDiff || Options.Binary.empty()))
    return failUsage(
        "--inside, --function and --source-text need a binary, and no --diff",
        "write: zbrs-report BINARY -p FILE --function NAME");
  ReportDepth &Depth = Options.Depth =
      IsPage ? ReportDepth::forPage() : ReportDepth();
  Depth.Inside = Inside.value_or(Depth.Inside);
  Depth.Top = Top.value_or(std::max(Depth.Top, Depth.Inside));
  Depth.Functions = std::move(Functions);
  if (Options.WithSourceText && !Depth.Inside && Depth.Functions.empty())
    return failUsage("--source-text has no code to go with",
                     "add --function NAME, --inside N or --html PAGE");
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
  keepFreedMemory();
  exitOnLackOfResources("zbrs-report");
  Console Out("zbrs-report");
  return Out.finish(run(Out, Argc, Argv));
}
