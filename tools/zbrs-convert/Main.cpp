//===- Main.cpp - Turn a recording into a profile -------------------------===//

#include "Console.h"
#include "ConvertFlags.h"
#include "ProgressLine.h"
#include "Resources.h"

#include "zbrs/Support/ShellQuote.h"

#include "llvm/ADT/StringExtras.h"

#include <csignal>

using namespace zbrs;

static void printDropped(const Console &Out,
                         std::span<const std::pair<StringRef, uint64_t>> List) {
  for (auto [What, Count] : List)
    Out.say(formatv("dropped {0}: {1:N}", What, Count));
}

static void printNextCommand(const Console &Out, const BinarySummary &Binary) {
  bool HasIpSamples = Binary.HasIpSamples;
  auto Usable = llvm::find_if(Binary.Outputs, [](const ProfileOutput &To) {
    return To.Path != "-" && To.Path != "/dev/null";
  });
  if (Usable == Binary.Outputs.end())
    return;
  if (Usable->Format->isForCompiler() && Binary.IsOfKernel)
    return Out.say("next: build the kernel again, with " +
                   Usable->Format->spellKernelUse(Usable->Path));
  if (Binary.IsOfKernel)
    return;
  if (Usable->Format->isForCompiler())
    return Out.say("next: compile it again, with the same flags and " +
                   Usable->Format->spellUse(Usable->Path));
  bool IsText = Usable->Format == findOutputFormat("preagg");
  bool IsForOptimize = Binary.HasRelocations && !Binary.IsStripped;
  // zbrs-optimize takes no such text, whose addresses may not be the
  // original's.
  if (IsText && (Binary.IsOptimised || IsForOptimize))
    return Out.say(formatv("next: zbrs-convert {0} {1}--pa -p {2} -o {3}",
                           shellQuote(Binary.Path), HasIpSamples ? "-ba " : "",
                           shellQuote(Usable->Path),
                           shellQuote(Binary.Path + ".fdata")));
  bool NeedsOriginal = Binary.IsOptimised || Binary.IsUnstripped;
  std::string Input = NeedsOriginal ? "ORIGINAL" : Binary.Path;
  if (NeedsOriginal)
    Out.say(
        formatv("the profile is for ORIGINAL, the file from which {0} made {1}",
                Binary.IsOptimised ? "llvm-bolt" : "stripping", Binary.Path));
  if (IsForOptimize)
    return Out.say(formatv("next: zbrs-optimize {0} --profile {1}",
                           shellQuote(Input), shellQuote(Usable->Path)));
  // Only llvm-bolt itself takes such a file. It moves no function then.
  Out.say(formatv("next: llvm-bolt {0} {1} {2} -o {3}{4}{5}", shellQuote(Input),
                  !IsText        ? "-data"
                  : HasIpSamples ? "--ba --pa -p"
                                 : "--pa -p",
                  shellQuote(Usable->Path), shellQuote(Input + ".bolt"),
                  Binary.IsOptimised  ? " --enable-bat"
                  : Binary.IsStripped ? " --allow-stripped"
                                      : "",
                  // Blocks laid out by IP samples can slow a program down.
                  HasIpSamples ? ""
                               : " -reorder-blocks=ext-tsp -split-functions "
                                 "-split-all-cold"));
}

static std::string describeShare(const BinarySummary &Binary) {
  return formatv("{0:P1} are in {1}", Binary.Quality.ShareInside.value_or(0),
                 Binary.Path);
}

static void printTotals(const Console &Out, const Stats &Totals,
                        const BinarySummary *Only, bool HasIpSamples) {
  std::string Read = "read " + countOf(Totals.Samples, "sample");
  std::string Branches = countOf(Totals.Entries, "branch", "branches");
  // Pre-aggregated text does not say how many samples it sums.
  if (!HasIpSamples)
    Read = Totals.Samples ? Read + " with " + Branches : "read " + Branches;
  Out.say(Only ? Read + "; " + describeShare(*Only) : Read);
  if (Totals.Loads && Only)
    Out.say(formatv("read {0}; {1:N} are of its data symbols",
                    countOf(Totals.Loads, "load"), Only->LoadsInside));
}

/// Dozens of modules run a little, and their figures would hide the kernel's.
static bool isMinorKernelFile(const BinarySummary &Binary) {
  constexpr double LeastShare = 0.02;
  return Binary.IsOfKernel &&
         Binary.Quality.ShareInside.value_or(1) < LeastShare;
}

static void printSummary(const Console &Out, const ConvertSummary &Summary,
                         const ConvertOptions &Options) {
  bool HasIpSamples = Options.countsIps();
  const BinarySummary *Only =
      Summary.Binaries.size() == 1 ? &Summary.Binaries.front() : nullptr;
  if (Summary.Totals)
    printTotals(Out, *Summary.Totals, Only, HasIpSamples);
  printDropped(Out, Only ? Only->Quality.Dropped : Summary.Dropped);
  if (Summary.Totals && !Summary.Totals->HasPredictions && !HasIpSamples)
    Out.say("mispredictions are unknown: the recording has no prediction bits");
  for (const BinarySummary &Binary : Summary.Binaries) {
    if (!Only && Binary.Quality.ShareInside) {
      Out.say(describeShare(Binary));
      if (!isMinorKernelFile(Binary))
        printDropped(
            Out,
            std::span(Binary.Quality.Dropped).subspan(Summary.Dropped.size()));
    }
    if (Only || !isMinorKernelFile(Binary)) {
      for (const std::string &Line : Binary.Quality.describeBuilds())
        Out.say(Line);
      Out.say(Binary.Quality.Amount.describe());
    }
    for (const ProfileOutput &Output : Binary.Outputs)
      Out.say(formatv("wrote {0} to {1}", countOf(Output.Functions, "function"),
                      llvm::join(Output.listFiles(), " and ")));
  }
  if (Only || Options.sharesOutput())
    printNextCommand(Out, Summary.Binaries.back());
}

static void printTimes(const Console &Out, const ConvertSummary &Summary) {
  for (auto [Name, Time] : {std::pair("read and fold", Summary.Reading),
                            std::pair("attribute", Summary.Attributing),
                            std::pair("write", Summary.Writing)})
    Out.say(formatv("time to {0,-13} {1,8:F3} s wall {2,8:F3} s CPU", Name,
                    Time.WallSeconds, Time.CpuSeconds));
}

static std::string describe(const ReadProgress &Now) {
  std::string Text = formatv("read {0:N} MB", Now.Bytes / 1'000'000);
  if (Now.Size)
    Text += formatv(", {0:P0}", double(Now.Bytes) / double(Now.Size));
  return Text + " of " + Now.Path.str();
}

/// Ctrl-C reaches a whole pipeline. The recorder then ends its stream, which
/// must not be lost, so only a second one ends this process.
static void outliveRecorder() {
  struct sigaction Once = {};
  Once.sa_handler = [](int) {};
  Once.sa_flags = SA_RESETHAND | SA_RESTART;
  ::sigaction(SIGINT, &Once, nullptr);
}

static Error writeScript(const Console &Out, const ConvertOptions &Options) {
  std::vector<Diagnostic> Warnings;
  Expected<uint64_t> Samples = convertToScript(Options, Warnings);
  for (const Diagnostic &Warning : Warnings)
    Out.warn(Warning);
  if (Samples)
    Out.say("wrote " + countOf(*Samples, "sample") + " to " +
            Options.ScriptPath);
  return Samples.takeError();
}

static Error run(const Console &Out, int Argc, char **Argv) {
  Expected<std::optional<ConvertOptions>> Parsed =
      parseConvertFlags(Argc, Argv);
  if (!Parsed || !*Parsed)
    return Parsed.takeError();
  ConvertOptions &Options = **Parsed;
  if (!Options.ScriptPath.empty())
    return writeScript(Out, Options);
  if (Options.writesCounts() && Options.InputPaths.front() == "-")
    outliveRecorder();
  ProgressLine Progress;
  Options.Inputs.OnProgress = [&](const ReadProgress &Now) {
    Progress.show(describe(Now));
    return Error::success();
  };

  for (const ProfileOutput &Output : Options.Outputs)
    if (Output.Format && !Output.Format->isForCompiler())
      if (std::optional<Diagnostic> Warning = warnOfCompilerName(Output.Path))
        Out.warn(*Warning);

  std::vector<Diagnostic> Warnings;
  Expected<ConvertSummary> Summary = convert(Options, Warnings);
  Progress.erase();
  for (const Diagnostic &Warning : Warnings)
    Out.warn(Warning);
  if (!Summary)
    return Summary.takeError();
  if (Options.ShowsTimes)
    printTimes(Out, *Summary);
  printSummary(Out, *Summary, Options);
  if (Options.writesCounts())
    Out.say(formatv("wrote the counts of {0} to {1}",
                    countOf(Summary->Recordings, "recording"),
                    Options.Outputs.front().Path));
  return Summary->failures();
}

int main(int Argc, char **Argv) {
  keepFreedMemory();
  exitOnLackOfResources("zbrs-convert");
  Console Out("zbrs-convert");
  return Out.finish(run(Out, Argc, Argv));
}
