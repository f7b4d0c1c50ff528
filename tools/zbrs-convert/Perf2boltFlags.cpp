//===- Perf2boltFlags.cpp - Flags that only perf2bolt needs ---------------===//

#include "Perf2boltFlags.h"

#include "BoltFlags.h"

#include "zbrs/Support/ShellQuote.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

namespace zbrs {

void Perf2boltFlags::addTo(CommandLine &Flags) {
  Flags.section("");
  Flags.alias("basic-events", "ba");
  Flags.alias("nl", "ba");
  Flags.flag("ignore-interrupt-lbr", IgnoresKernel, "");
  Flags.flag("parse-mem-profile", ParsesLoads, "");
  Flags.flag("filter-mem-profile", FiltersLoads, "");
  Flags.flag("no-threads", NoThreads, "");
  Flags.alias("thread-count", "jobs");

  Flags.flag("spe", Spe, "");
  Flags.flag("strict", Strict, "");
  Flags.flag("profile-use-dfs", UsesDfs, "");
  Flags.flag("profile-write-pseudo-probes", WritesProbes, "");
  Flags.text("itrace", "", Itrace, "");
  Flags.text("heatmap", "", Heatmap, "");
  Flags.text("perf-script-events", "", ScriptEvents, "");
  Flags.flag("terminal-trap", EndsAtTraps, "");
  Flags.flag("terminal-x86-hlt", EndsAtHalts, "");
  Flags.flag("instrument", Instruments, "");
  Flags.text("data,b", "", Data, "");
  Flags.alias("data2", "data");

  // zbrs tells the text that --ps announces by its first line.
  for (StringRef Name :
       {"aggregate-only", "bolt-info", "lite", "ps", "show-density"})
    Flags.ignore(Name, /*NeedsValue=*/false);
  for (StringRef Name : {"perfdata-jobs", "pj", "profile-density-cutoff-hot",
                         "profile-density-threshold", "v", "verbosity"})
    Flags.ignore(Name, /*NeedsValue=*/true);
  for (StringRef Name : llvm::split(BoltSwitches, ' '))
    Flags.ignore(Name, /*NeedsValue=*/false);
  for (StringRef Name : llvm::split(BoltFlagsWithValues, ' '))
    Flags.ignore(Name, /*NeedsValue=*/true);
}

static Error refuse(StringRef Flag, const Twine &Remedy) {
  return failUsage("--" + Flag + " is not supported", Remedy);
}

Error Perf2boltFlags::refuseUnsupported(const ConvertOptions &Options) const {
  std::string Input = shellQuote(Options.InputPaths.front());
  if (!Itrace.empty())
    return refuse("itrace",
                  formatv("have perf make the stacks, and convert stacks.data "
                          "without this flag:\n"
                          "perf inject -i {0} -o stacks.data {1} --strip",
                          Input, shellQuote("--itrace=" + Itrace)));
  if (Spe)
    return refuse("spe", formatv("have perf 6.15 or later make the stacks, and "
                                 "convert stacks.txt without this flag:\n"
                                 "perf script -i {0} --itrace=bl -F "
                                 "pid,ip,brstack --show-mmap-events "
                                 "--show-task-events > stacks.txt",
                                 Input));
  if (!ScriptEvents.empty())
    return refuse("perf-script-events",
                  "save the output of 'perf script' and give that file to -p");
  if (!Heatmap.empty())
    return refuse("heatmap", "leave it out, and run llvm-bolt-heatmap");
  if (Strict || !EndsAtTraps || !EndsAtHalts)
    return refuse(
        Strict        ? "strict"
        : EndsAtTraps ? "terminal-x86-hlt=0"
                      : "terminal-trap=0",
        "leave it out, for llvm-bolt too: the profile suits the graphs that "
        "it builds by default");
  if (Instruments)
    return refuse("instrument",
                  "run llvm-bolt itself, or zbrs-optimize --source=instrument");
  if (!Data.empty())
    return refuse(
        "data", "name a recording with -p; to add profiles up, run zbrs-merge");

  bool WritesYaml = llvm::any_of(Options.Outputs, [](const ProfileOutput &To) {
    return To.Format == findOutputFormat("yaml");
  });
  if (WritesYaml && UsesDfs)
    return refuse("profile-use-dfs",
                  "leave it out: the header tells llvm-bolt the block order");
  if (WritesYaml && WritesProbes)
    return refuse("profile-write-pseudo-probes",
                  "write fdata, and add the probes with: llvm-bolt BINARY "
                  "-data FDATA -w YAML --profile-write-pseudo-probes -o "
                  "/dev/null");
  return Error::success();
}

Error Perf2boltFlags::applyTo(ConvertOptions &Options) const {
  Options.WantsKernel = !IgnoresKernel;
  Options.Inputs.IgnoreLoads = !ParsesLoads;
  Options.WantsAllLoads = !FiltersLoads;
  if (NoThreads)
    Options.Threads = 1;
  return refuseUnsupported(Options);
}

} // namespace zbrs
