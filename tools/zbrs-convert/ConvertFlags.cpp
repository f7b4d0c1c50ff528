//===- ConvertFlags.cpp - zbrs-convert's command line ---------------------===//

#include "ConvertFlags.h"

#include "FlagValues.h"
#include "Perf2boltFlags.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

namespace zbrs {

constexpr const char *Usage =
    R"(Usage: zbrs-convert BINARY -p RECORDING -o PROFILE [flags]
       zbrs-convert -p RECORDING --output-dir DIR [BINARY...] [flags]
       zbrs-convert -p RECORDING --profile-format=counts -o FILE [flags]

Turns the branch stacks in a recording into a profile of BINARY, a program or a
shared library, for 'llvm-bolt -data' or for a compiler. It takes perf2bolt's
flags too. A compiler's profile can be of several: for the kernel, name vmlinux
and its modules, or directories that hold them.
)";

constexpr StringRef Example =
    "for example: zbrs-convert ./app -p perf.data -o app.fdata";

namespace {

class ConvertFlags {
public:
  void addTo(CommandLine &Flags);
  Expected<ConvertOptions> finish(std::vector<std::string> Binaries);

private:
  Error readPids();
  Error chooseOutputs();
  Error chooseCountsOutput();
  Error chooseScriptOutput();
  Error checkBinaries() const;

  ConvertOptions Options;
  Perf2boltFlags Legacy;
  std::string Output;
  std::string YamlOutput;
  std::string Since;
  std::string Format = "fdata";
  std::vector<std::string> PidLists, OldBinaries;
  bool CountsIps = false;
};

} // namespace

void ConvertFlags::addTo(CommandLine &Flags) {
  constexpr uint64_t MaxThreads = 1024;
  InputOptions &Inputs = Options.Inputs;
  Flags.section("Input");
  Flags.list("perfdata,p", "FILE", Options.InputPaths,
             "perf.data, the text of 'perf script', counts, fdata, YAML, or a "
             "directory of them; '-' is standard input; "
             "several give the sum (default: perf.data)");
  Flags.flag("pa", Options.IsPreaggregated,
             "the input is BOLT's pre-aggregated text");
  Flags.flag("salvage", Inputs.Salvage,
             "use what is intact of a damaged recording");

  Flags.section("Output");
  Flags.text("output,o", "FILE", Output,
             "the profile to write, or for propeller the prefix of its two "
             "files; '-' is standard output");
  Flags.text(
      "profile-format", "NAME", Format,
      (listOutputFormats() +
       ", or counts, which needs no binary and can be merged (default: fdata)")
          .c_str());
  Flags.text("yaml,w", "FILE", YamlOutput, "also write the profile as YAML");
  Flags.number("bolt-version", "N", Options.BoltVersion, 1, UINT16_MAX,
               "the major version of the llvm-bolt that will read the YAML "
               "(default: one that is installed)");
  Flags.text("output-dir", "DIR", Options.Directory,
             "write a profile for each BINARY there; with none named, for "
             "every sampled file that can be found");

  Flags.section("What to count");
  Flags.flag("ba", CountsIps,
             "where each sample was taken, and not its branches");
  Flags.flag("impute-trace-fall-through", Options.Loading.ImputesRuns,
             "also estimate the run after each stack's newest branch");
  Flags.text("since", "TIME", Since, SinceHelp);
  Flags.list("pid", "N[,N]", PidLists, "only these processes");
  Flags.number("max-samples", "N", Inputs.MaxSamples, 1, UINT64_MAX,
               "only the first N samples");

  Flags.section("Finding the binary");
  Flags.list("old-binary", "FILE", OldBinaries,
             "an earlier build that an input is of, or a directory of them; "
             "may be repeated");
  Flags.flag("ignore-build-id", Options.Loading.Match.IgnoreBuildId,
             "go by name, even if the build ids differ");
  Flags.list("recorded-as", "PATH", Options.Loading.Match.RecordedAs,
             "use only the file that had this path; may be repeated");
  Flags.flag("allow-stripped", Options.AllowStripped,
             "accept a binary that has no symbol table");
  Flags.text("symfs", "DIR", Options.Loading.Search.Root,
             "look for the sampled files under DIR");
  Flags.list("buildid-dir", "DIR", Options.Loading.Search.BuildIdDirectories,
             "look for them by build id in DIR; may be repeated (default: "
             "~/.debug and /usr/lib/debug)");
  Flags.list("debug-file-directory", "DIR", Options.DebugDirectories,
             "where separate debug files are (default: /usr/lib/debug)");

  Flags.section("Speed");
  Flags.number("jobs,j", "N", Options.Threads, 1, MaxThreads,
               "the number of threads (default: all usable cores)");
  Flags.flag("time-aggr", Options.ShowsTimes, "print the time of each stage");
  Legacy.addTo(Flags);
}

Error ConvertFlags::readPids() {
  for (StringRef List : PidLists)
    for (StringRef Word : llvm::split(List, ','))
      if (Word.getAsInteger(10, Options.Inputs.Pids.emplace_back()))
        return failUsage("--pid takes process ids, not '" + Word + "'",
                         "for example: --pid=1234,1240");
  return Error::success();
}

Error ConvertFlags::chooseOutputs() {
  if (Format == "counts")
    return chooseCountsOutput();
  if (Format == "perfscript")
    return chooseScriptOutput();
  const OutputFormat *Chosen = findOutputFormat(Format);
  if (!Chosen)
    return failUsage("there is no profile format '" + Format + "'",
                     "use " + listOutputFormats() + " or counts");
  if (!Options.Directory.empty() && !(Output + YamlOutput).empty())
    return failUsage("--output-dir names the profiles itself",
                     "leave out -o and -w; --profile-format picks the format");
  if (Chosen->isPropeller() && Output == "-")
    return failUsage("Propeller's profile is two files",
                     "give -o the prefix of their names");
  if (!Output.empty() && Output == YamlOutput && Output != "/dev/null")
    return failUsage("-o and -w name the same file",
                     "for YAML alone, give only -w");
  if (!Output.empty() || !Options.Directory.empty())
    Options.Outputs.push_back({Chosen, Output});
  if (!YamlOutput.empty())
    Options.Outputs.push_back({findOutputFormat("yaml"), YamlOutput});
  return Error::success();
}

Error ConvertFlags::chooseCountsOutput() {
  if (!Options.Binaries.empty() || !(YamlOutput + Options.Directory).empty() ||
      Options.IsPreaggregated || Options.Loading.ImputesRuns)
    return failUsage("counts are of every sampled file, before attribution",
                     "leave out the binary, -w, --output-dir, --pa and "
                     "--impute-trace-fall-through");
  if (Output.empty() && llvm::outs().is_displayed())
    return failUsage("name the counts file to write with -o",
                     "for example: -o host.zbrs");
  Options.Outputs = {{nullptr, Output.empty() ? "-" : Output}};
  return Error::success();
}

Error ConvertFlags::chooseScriptOutput() {
  const InputOptions &Inputs = Options.Inputs;
  if (Output.empty() || Options.InputPaths.size() != 1 ||
      Options.IsPreaggregated || !(YamlOutput + Options.Directory).empty() ||
      !Inputs.Pids.empty() || Inputs.MaxSamples)
    return failUsage("perfscript is the text of one whole recording",
                     "give one -p and -o, and leave out -w, --output-dir, "
                     "--pa, --pid and --max-samples");
  Options.ScriptPath = Output;
  return Error::success();
}

Error ConvertFlags::checkBinaries() const {
  if (Options.writesCounts() || !Options.ScriptPath.empty())
    return Error::success();
  size_t Count = Options.Binaries.size();
  bool IsOne =
      Count == 1 && !llvm::sys::fs::is_directory(Options.Binaries.front());
  if (!IsOne && Options.Directory.empty() && !(Count && Options.sharesOutput()))
    return failUsage(Count == 1 ? "name one binary, and not a directory"
                                : "name one binary",
                     Example + "\nfor several binaries, use --output-dir or a "
                               "compiler's --profile-format; for "
                               "several inputs, repeat -p");
  if (!IsOne && Options.IsPreaggregated)
    return failUsage("pre-aggregated text is of one binary", "name that one");
  if (!IsOne && !Options.Loading.Match.RecordedAs.empty())
    return failUsage("--recorded-as is about one binary", "name that one");
  if (Options.Outputs.empty())
    return failUsage("name the profile to write with -o", Example);
  return Error::success();
}

Expected<ConvertOptions>
ConvertFlags::finish(std::vector<std::string> Binaries) {
  Options.Binaries = std::move(Binaries);
  if (Options.InputPaths.empty())
    Options.InputPaths = {"perf.data"};
  // BOLT's --pa takes this text too.
  if (identifyFile(Options.InputPaths.front()) == InputKind::BoltScript)
    Options.IsPreaggregated = false;
  if (CountsIps)
    Options.Inputs.Use = SampleUse::Ips;
  SearchOptions &Search = Options.Loading.Search;
  llvm::append_range(Search.BuildIdDirectories, Options.DebugDirectories);
  if (Error Err = listBuilds(OldBinaries).moveInto(Search.OldBinaries))
    return Err;
  if (Error Err = parseSince(Since).moveInto(Options.Inputs.Since))
    return Err;
  if (Error Err = readPids())
    return Err;
  if (Error Err = chooseOutputs())
    return Err;
  if (Error Err = checkBinaries())
    return Err;
  if (Error Err = Legacy.applyTo(Options))
    return Err;
  return std::move(Options);
}

Expected<std::optional<ConvertOptions>> parseConvertFlags(int Argc,
                                                          char **Argv) {
  CommandLine Flags("zbrs-convert", Usage, CommandLine::Operands::Files);
  ConvertFlags Values;
  Values.addTo(Flags);
  auto Operands = Flags.parse(Argc, Argv);
  if (!Operands)
    return Operands.takeError();
  if (!*Operands)
    return std::nullopt;
  return Values.finish(std::move(**Operands));
}

} // namespace zbrs
