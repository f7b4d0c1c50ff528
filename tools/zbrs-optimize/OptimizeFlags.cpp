//===- OptimizeFlags.cpp - The command line of zbrs-optimize --------------===//

#include "OptimizeFlags.h"

#include "FlagValues.h"
#include "RateFlags.h"
#include "WorkloadFlags.h"

#include "zbrs/Support/AtomicOutput.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

namespace zbrs {

constexpr StringRef Usage =
    R"(Usage: zbrs-optimize BINARY... [FLAGS] -- COMMAND [ARGS...]
       zbrs-optimize BINARY... [FLAGS] --pid PID --duration TIME
       zbrs-optimize BINARY... [FLAGS] --profile FILE

Records COMMAND, and has llvm-bolt lay out a copy of BINARY for that work.
BINARY is a program or a shared library, linked with -Wl,--emit-relocs. COMMAND
is the program itself, or anything that starts or loads it.

Examples:
  zbrs-optimize ./app -o app.bolt --verify -- ./app input.txt
  zbrs-optimize ./srv --ready ./ping --load './client 10000' -- ./srv
  zbrs-optimize app libone.so libtwo.so --output-dir fast -- ./run-tests.sh
  zbrs-optimize ./app --profile recordings/ --old-binary releases/
  zbrs-optimize app --save-profile a.prof --profile-format=llvm-sample -- ./app
)";

static Error checkAttaching(const OptimizeOptions &Options) {
  const WorkloadOptions &Workload = Options.Workload;
  if (Options.Train.Pids.empty())
    return Options.Train.Duration
               ? failUsage("--duration is for a service that is up already",
                           "name it with --pid, or give a workload that ends")
               : Error::success();
  if (!Options.Profiles.empty())
    return failUsage("--pid has no meaning with --profile",
                     "leave out one of the two");
  if (Options.Train.Instruments)
    return failUsage(
        "the instrument source cannot attach to a process",
        "give the server's command after '--', and its client with --load");
  if (Workload.isServer() && Options.Train.Duration)
    return failUsage("--load and --duration both say how long to record",
                     "leave out one of the two");
  if (!Workload.isServer() && Options.Train.mayRepeat())
    return failUsage("with --pid, --runs needs a --load to repeat",
                     "give a longer --duration instead");
  if (!Workload.Command.empty() && !Options.Verify)
    return failUsage(
        "with --pid, the command would never run",
        "leave it out, add --verify, or give a client's command with --load");
  return Error::success();
}

static Error checkFlags(const OptimizeOptions &Options) {
  const WorkloadOptions &Workload = Options.Workload;
  if (Workload.Command.empty() && Options.Verify)
    return failUsage("--verify needs a workload to run",
                     "put its command after '--'");
  if (Options.Since && Options.Profiles.empty())
    return failUsage("--since is for a --profile", "leave it out");
  if (Error Err = checkAttaching(Options))
    return Err;
  if (!Options.Train.Pids.empty())
    return checkOneRate(Options.Train.Sampling, Options.Train.Overhead);
  if (Workload.Command.empty() && Options.Profiles.empty())
    return failUsage(
        "no workload to record",
        "put its command after '--', or give a --profile or a --pid");
  if (Options.Profiles.empty() && !Options.OldBinaries.empty())
    return failUsage("--old-binary is for a --profile or a --pid",
                     "leave it out, as this build is recorded");
  if (Options.Profiles.empty())
    return checkOneRate(Options.Train.Sampling, Options.Train.Overhead);
  for (const std::string &Path : Options.Profiles)
    if (Path == "-" || llvm::sys::fs::get_file_type(Path) ==
                           llvm::sys::fs::file_type::fifo_file)
      return failUsage("--profile cannot be read from standard input or a pipe",
                       "save it as a file, and name that");
  if (!Options.Verify && (!Workload.Command.empty() || Workload.isServer() ||
                          !Workload.Prepare.empty()))
    return failUsage("with --profile, the command would never run",
                     "leave out one of the two, or add --verify");
  if (Options.Train.mayRepeat() || Options.Train.Sampling.Source ||
      Options.Train.Instruments)
    return failUsage("--runs and --source have no meaning with --profile",
                     "leave them out, as nothing is recorded");
  if (Options.Train.Sampling.hasRate() || Options.Train.Overhead)
    return failUsage("-c, -F and --overhead have no meaning with --profile",
                     "leave them out, as nothing is recorded");
  return Error::success();
}

/// \p Given has what the flags say, which may be directories.
static BinaryPaths choosePaths(const std::string &Binary,
                               const BinaryPaths &Given,
                               const std::string &OutputDirectory,
                               bool IsOneOfMany, const OutputFormat *Format) {
  auto In = [&](StringRef Directory, StringRef Suffix = "") {
    llvm::SmallString<128> Path(Directory);
    llvm::sys::path::append(Path, llvm::sys::path::filename(Binary) + Suffix);
    return std::string(Path);
  };
  BinaryPaths Paths = Given;
  Paths.Input = Binary;
  if (Paths.Output.empty())
    Paths.Output =
        OutputDirectory.empty() ? Binary + ".bolt" : In(OutputDirectory);
  if (!IsOneOfMany)
    return Paths;
  if (!Given.Page.empty())
    Paths.Page = In(Given.Page, ".html");
  if (!Given.SavedProfile.empty())
    Paths.SavedProfile = In(Given.SavedProfile, Format->Extension);
  return Paths;
}

static Error addBinaries(const std::vector<std::string> &Binaries,
                         const BinaryPaths &Given,
                         const std::string &OutputDirectory,
                         OptimizeOptions &Options) {
  bool AreMany = Binaries.size() > 1;
  Options.HasOutputDirectory = !OutputDirectory.empty();
  if (Binaries.empty())
    return failUsage("no binary to optimise",
                     "name one, and put the workload after '--': "
                     "zbrs-optimize ./app -- ./app ARGS");
  if (AreMany && Options.Workload.Command.empty() && Options.Profiles.empty() &&
      Options.Train.Pids.empty())
    return failUsage("more than one binary is named, and no workload",
                     "put it after '--': zbrs-optimize ./app -- ./app ARGS");
  if (!Given.Output.empty() && (AreMany || Options.HasOutputDirectory))
    return failUsage(
        AreMany ? "-o names one output, but more than one binary is named"
                : "-o and --output-dir both say where to write",
        "give only --output-dir");
  if (Options.IsInPlace &&
      (!Given.Output.empty() || Options.HasOutputDirectory))
    return failUsage("--in-place writes each binary where it is",
                     "leave out -o and --output-dir");
  bool SharesDirectory = Options.HasOutputDirectory ||
                         !Given.SavedProfile.empty() || !Given.Page.empty();
  llvm::StringMap<StringRef> ByName;
  for (const std::string &Binary : Binaries) {
    auto [Entry, IsNew] =
        ByName.try_emplace(llvm::sys::path::filename(Binary), Binary);
    if (!IsNew && SharesDirectory)
      return failUsage(
          formatv("'{0}' and '{1}' would have one name in a directory",
                  Entry->second, Binary),
          "optimise them one at a time");
    Options.Binaries.push_back(choosePaths(Binary, Given, OutputDirectory,
                                           AreMany, Options.SavedFormat));
    if (Options.IsInPlace)
      Options.Binaries.back().Output = followLinks(Binary);
  }
  return Error::success();
}

/// \p Name is empty if the user has left the choice to the file's name.
static Error chooseFormat(StringRef Name, bool IsOneBinary, BinaryPaths &Given,
                          OptimizeOptions &Options) {
  StringRef Path = Given.SavedProfile;
  if (!Name.empty() && Path.empty())
    return failUsage("--profile-format is for the profile that is saved",
                     "name its file with --save-profile");
  if (Path.empty())
    return Error::success();
  if (Name.empty())
    Name = IsOneBinary && (Path.ends_with(".yaml") || Path.ends_with(".yml"))
               ? "yaml"
               : "fdata";
  Options.SavedFormat = findOutputFormat(Name);
  if (!Options.SavedFormat)
    return failUsage("there is no profile format '" + Name + "'",
                     "use " + listOutputFormats());
  if (Options.SavedFormat->isForCompiler())
    Options.CompilerProfile = std::exchange(Given.SavedProfile, "");
  return Error::success();
}

/// \p Runs and \p TimeLimit are the values of their flags, or empty.
static Error chooseRuns(StringRef Runs, StringRef TimeLimit,
                        OptimizeOptions &Options) {
  constexpr uint64_t MaxRuns = 10'000;
  TrainingOptions &Train = Options.Train;
  const WorkloadOptions &Workload = Options.Workload;
  if (!Runs.empty() && Runs != "auto") {
    if (Runs.getAsInteger(10, Train.Runs) || !Train.Runs ||
        Train.Runs > MaxRuns)
      return failUsage(formatv("--runs takes a whole number from 1 to {0}, or "
                               "'auto', not '{1}'",
                               MaxRuns, Runs),
                       "correct it, or leave it out");
    return TimeLimit.empty() ? Error::success()
                             : failUsage("--max-training is for --runs=auto",
                                         "leave out one of the two");
  }
  bool IsRepeatedAnyway =
      Workload.isServer() ||
      (Train.Pids.empty() && (Options.Verify || !Workload.Prepare.empty()));
  Train.AddsRuns = !Runs.empty() || !TimeLimit.empty() ||
                   (IsRepeatedAnyway && Options.Profiles.empty());
  return TimeLimit.empty()
             ? Error::success()
             : parseTime(TimeLimit, "--max-training").moveInto(Train.TimeLimit);
}

Expected<std::optional<OptimizeOptions>> parseFlags(int Argc, char **Argv) {
  OptimizeOptions Options;
  BinaryPaths Given;
  std::string Source = "auto", OutputDirectory, Duration, Format, Runs,
              TimeLimit, Since;
  std::vector<std::string> Pids;
  bool Verifies = false;
  RateFlags Rate;
  WorkloadFlags Running;
  CommandLine Flags(Tool, Usage, CommandLine::Operands::Files);
  Flags.section("Output");
  Flags.text("output,o", "FILE", Given.Output,
             "the optimised binary (default: BINARY.bolt)");
  Flags.text("output-dir", "DIR", OutputDirectory,
             "write each binary there, under its own name");
  Flags.flag("in-place", Options.IsInPlace,
             "replace each binary; one that is already optimised stays");
  Flags.text("json", "FILE", Options.JsonPath,
             "also write the summary there, as JSON");
  Flags.text("save-profile", "FILE", Given.SavedProfile,
             "keep the profile, for this build and later ones; for several "
             "binaries and llvm-bolt, a directory");
  Flags.text(
      "profile-format", "NAME", Format,
      ("of that profile: " + listOutputFormats() +
       " (default: yaml if FILE ends in .yaml, else fdata); with one for a "
       "compiler, llvm-bolt runs only for -o, --output-dir, --html or --verify")
          .c_str());
  Flags.text("html", "PAGE", Given.Page,
             "write a web page that shows both layouts; for several binaries, "
             "a directory");
  std::optional<uint64_t> Top, Inside;
  Flags.number("top", "N", Top, 1, UINT32_MAX,
               "list this many functions on that page (default: 200)");
  Flags.number("inside", "N", Inside, 0, UINT32_MAX,
               "show the code of this many (default: 30)");
  Flags.flag("source-text", Options.ReportsSourceText,
             "quote the hottest source on that page");
  Flags.list("debug-file-directory", "DIR", Options.DebugDirectories,
             "where separate debug files are "
             "(default: /usr/lib/debug)");
  Running.addRunningTo(Flags);
  Flags.list(
      "pid", "PID[,PID]", Pids,
      "record running processes and their children, in place of COMMAND");
  Flags.text("duration", "TIME", Duration,
             "with --pid, for how long, as in 30s or 10m (default: until "
             "Ctrl-C, or the end of --load)");
  Flags.flag("allow-short-transfers", Options.Train.AllowsShortTransfers,
             "with --pid, go on without perf events; a blocking read or write "
             "may then return early");
  Flags.section("The profile");
  Flags.flag("whole-training", Options.Train.NeedsWholeTraining,
             "let Ctrl-C end the job, not just the training");
  Flags.text(
      "runs", "N", Runs,
      "record the workload N times, or with 'auto' until there is enough "
      "data (default: auto with --verify, --load or --prepare, else 1)");
  Flags.text("max-training", "TIME", TimeLimit,
             "imply --runs=auto, and add no run that would end after this "
             "(default: 10s, or more for a large binary)");
  Flags.text(
      "source", "NAME", Source,
      "what to record with: auto (default) takes the best of brs (Zen3), "
      "lbr (other branch hardware), soft (any x86-64) and instrument (any "
      "machine; llvm-bolt puts counters in a copy); or step, ibs "
      "or ip, as for zbrs-record");
  Rate.addTo(Flags);
  Flags.number(
      "overhead", "PERCENT", Options.Train.Overhead, 1, 1000,
      "with soft, about the most CPU time that recording may add (default: "
      "400, and far less once no new branches turn up)");
  Flags.list("profile,p", "FILE", Options.Profiles,
             "record nothing, and use this recording, counts file, fdata or "
             "YAML, or a directory of them; several give the sum");
  Flags.text("since", "TIME", Since, SinceHelp);
  Flags.list("old-binary", "FILE", Options.OldBinaries,
             "an earlier build that --profile is of or --pid runs, or a "
             "directory of them; may be repeated");
  Flags.section("llvm-bolt");
  Flags.text("bolt", "PATH", Options.Bolt,
             "the one to run (default: llvm-bolt on PATH, or else the newest "
             "that is installed)");
  Flags.list("bolt-arg", "ARG", Options.BoltArgs.Words,
             "one more argument for it, which overrides the defaults; may be "
             "repeated");
  Flags.flag("verbose,v", Options.ShowsBoltLog, "show what it prints");
  Flags.section("Checking the result (each implies --verify)");
  Flags.flag("verify", Verifies,
             "run the workload on both binaries, compare what it prints, and "
             "measure the speed-up");
  Running.addVerifyingTo(Flags);
  Flags.section("");
  Flags.flag("stats", Options.ShowsStatistics, "");
  Flags.text("sysroot", "DIR", Options.Train.Sysroot, "");

  auto Operands = Running.parse(Flags, Argc, Argv);
  if (!Operands)
    return Operands.takeError();
  if (!*Operands)
    return std::nullopt;
  Options.Workload = Running.Workload;
  if (Verifies || Running.asksToVerify())
    Options.Verify = Running.Verify;
  if (Error Err = parsePids(Pids, "--pid").moveInto(Options.Train.Pids))
    return Err;
  if (Error Err = parseSince(Since).moveInto(Options.Since))
    return Err;
  if (!Duration.empty())
    if (Error Err =
            parseTime(Duration, "--duration").moveInto(Options.Train.Duration))
      return Err;
  if (Error Err =
          chooseFormat(Format, (*Operands)->size() == 1, Given, Options))
    return Err;
  Options.Rewrites = Options.CompilerProfile.empty() || Options.Verify ||
                     Options.IsInPlace ||
                     !(Given.Output + OutputDirectory + Given.Page).empty();
  if ((Options.ReportsSourceText || Top || Inside) && Given.Page.empty())
    return failUsage("--source-text, --top and --inside are for the web page",
                     "name its file with --html");
  Options.PageDepth.Top = Top.value_or(Options.PageDepth.Top);
  Options.PageDepth.Inside = Inside.value_or(Options.PageDepth.Inside);
  if (Error Err = addBinaries(**Operands, Given, OutputDirectory, Options))
    return Err;
  if (Error Err = chooseRuns(Runs, TimeLimit, Options))
    return Err;
  constexpr StringRef Instrument = "instrument";
  Options.Train.Instruments = Source == Instrument;
  if (!Options.Train.Instruments)
    if (Error Err = parseSource(Source, Instrument)
                        .moveInto(Options.Train.Sampling.Source))
      return Err;
  if (Error Err = Rate.applyTo(Options.Train.Sampling))
    return Err;
  if (Error Err = checkFlags(Options))
    return Err;
  return Options;
}

} // namespace zbrs
