//===- Bolt.cpp - Runs llvm-bolt once -------------------------------------===//

#include "Bolt.h"

#include "Repair/BoltInput.h"
#include "Repair/CounterHooks.h"
#include "Repair/NoTrack.h"

#include "zbrs/Collect/Process.h"
#include "zbrs/Support/ShellQuote.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Program.h"

#include <set>
#include <unistd.h>

namespace zbrs {

static std::vector<std::string> chooseLayout(const BoltRequest &Request) {
  std::vector<std::string> Flags{"--enable-bat", "--reorder-functions=cdsort"};
  if (Request.LaysOutBlocks)
    Flags.insert(Flags.end(), {"--reorder-blocks=ext-tsp", "--split-functions",
                               "--split-all-cold", "--split-eh"});
  if (Request.BypassesPlt)
    Flags.emplace_back("--plt=hot");
  return Flags;
}

/// Whether the user's flag \p Word applies to an instrumenting run. Layout
/// flags do not, and some of them conflict with --instrument.
static bool concernsInstrumenting(StringRef Word) {
  return Word.contains("instrument") || Word.contains("skip-funcs") ||
         Word.contains("lse-atomics") || Word.contains("runtime-lib");
}

std::vector<std::string> chooseBoltFlags(const BoltArguments &Arguments,
                                         const BoltRequest &Request) {
  std::vector<std::string> Flags{"--instrument"};
  if (!Request.instruments())
    Flags = chooseLayout(Request);
  else if (Request.IsStatic)
    Flags.push_back(
        formatv("--instrumentation-sleep-time={0}", StaticSleepTime));
  else
    Flags.emplace_back("--instrumentation-file-append-pid");
  // By default llvm-bolt aligns a function only if that takes little padding.
  Flags.insert(
      Flags.end(),
      {"--use-compact-aligner=0",
       formatv("--align-functions={0}", Request.FunctionAlignment),
       formatv("--align-functions-max-bytes={0}", Request.FunctionAlignment)});
  if (!Request.AlignsForHugePages)
    Flags.emplace_back("--no-huge-pages");
  if (Request.KeepsNops)
    Flags.emplace_back("--keep-nops");
  if (Request.MasksNoTrack)
    Flags.emplace_back(KeepAddressSizeFlag);
  if (Request.RewritesAll)
    Flags.emplace_back("--lite=0");
  for (const std::string &Word : Arguments.Words) // A flag's last value wins.
    if (!Request.instruments() || concernsInstrumenting(Word))
      Flags.push_back(Word);
  // llvm-bolt damages DWARF that DebugInfoMask has not prepared, so override
  // the user's --update-debug-sections.
  if (Request.UpdatesDebugInfo)
    Flags.emplace_back("--update-debug-sections");
  else if (Arguments.find("update-debug-sections"))
    Flags.emplace_back("--update-debug-sections=0");
  return Flags;
}

static uint64_t sizeOf(StringRef Path) {
  uint64_t Size = 0;
  return llvm::sys::fs::file_size(Path, Size) ? 0 : Size;
}

Error runBolt(const BoltOptions &Options, const BoltRequest &Request,
              BoltLog &Log) {
  const BoltProgram &Bolt = Options.Program;
  std::vector<std::string> Command =
      chooseBoltFlags(Options.Arguments, Request);
  // llvm-bolt 19 looks for its runtime library relative to argv[0], without
  // resolving symbolic links.
  llvm::SmallString<128> Program;
  auto Found = llvm::sys::findProgramByName(Bolt.Path);
  if (!Request.instruments() || !Found ||
      llvm::sys::fs::real_path(*Found, Program))
    Program = Bolt.Path;
  Command.emplace(Command.begin(), Program);
  Options.OnStep("running " + shellQuoteAll(Command));
  // llvm-bolt names the functions whose blocks it cannot reorder only at -v=1.
  if (!Options.Arguments.find("v") && !Request.instruments())
    Command.emplace_back("-v=1");
  // llvm-bolt rejects --skip-funcs together with --funcs or --funcs-file.
  if (llvm::none_of(Options.Arguments.Words, [](StringRef Word) {
        return Word.ltrim('-').starts_with("funcs");
      }))
    Command.push_back(formatv("--skip-funcs={0}.*", skipMark()));
  auto Paddings = llvm::make_second_range(Request.Padding);
  for (uint64_t Size : std::set<uint64_t>(Paddings.begin(), Paddings.end()))
    Command.push_back(
        formatv("--pad-funcs-before={0}.*:{1}", padMark(Size), Size));
  // The instrumentation runtime reads tables from the binary when it writes a
  // profile. By then the process may have changed to a user who cannot open its
  // own executable, so name a readable copy.
  if (Request.instruments())
    Command.push_back("--instrumentation-binpath=" + Request.ProfilePrefix);
  Command.insert(Command.end(),
                 {Request.Input,
                  Request.instruments()
                      ? "--instrumentation-file=" + Request.ProfilePrefix
                      : "--data=" + Request.Profile,
                  "-o=" + Request.Output});

  // llvm-bolt takes about 0.2 s per megabyte of input, and prints most symbol
  // names once. The limits are far above that, and only stop a runaway.
  uint64_t Size = sizeOf(Request.Input);
  uint64_t MaxLogSize = (8 << 20) + Size;
  double MaxSeconds = 600 + double(Size) * 20e-6;
  std::string LogPath = Options.Scratch + "/bolt.log";
  ::unlink(Request.Output.c_str()); // Remove an earlier run's output.
  Expected<ProcessEnd> End =
      runProcess({.Command = Command,
                  .Stdout = LogPath,
                  .Stderr = LogPath,
                  .IsOverdue = [&](double Seconds) {
                    return Seconds > MaxSeconds || sizeOf(LogPath) > MaxLogSize;
                  }});
  if (!End)
    return End.takeError();
  Log = End->WasStopped ? BoltLog() : BoltLog(LogPath);
  if (Options.ShowsLog)
    for (StringRef Line : llvm::split(Log.text().rtrim(), '\n'))
      Options.OnStep(Line);
  std::string LastWords = quoteLastWords(LogPath);
  if (End->WasStopped && End->Seconds > MaxSeconds)
    return fail(formatv("llvm-bolt was stopped, as it had not ended after "
                        "{0:F0} s",
                        MaxSeconds),
                LastWords + "try another version, with " + Setting::Bolt);
  if (End->WasStopped)
    return fail(formatv("llvm-bolt was stopped, as it had printed over {0} MB",
                        MaxLogSize >> 20),
                LastWords + "if you have asked for that much, add " +
                    Setting::BoltArg + "=--log-file=FILE");
  if (End->failed() && Log.text().contains("libbolt_rt_instr.a"))
    return fail("llvm-bolt cannot instrument, as it lacks libbolt_rt_instr.a",
                formatv("install it (on Debian: apt install libbolt-{0}-dev)",
                        Bolt.Version));
  if (End->failed())
    return fail("llvm-bolt " + End->describe(),
                LastWords + Setting::BoltArg + " changes its flags, and " +
                    Setting::BoltLog + " shows all");
  if (!sizeOf(Request.Output))
    return fail("llvm-bolt wrote no binary", "check each " + Setting::BoltArg);
  return Error::success();
}

} // namespace zbrs
