//===- Bolt.cpp - Runs llvm-bolt once -------------------------------------===//

#include "Bolt.h"

#include "zbrs/Harness/Process.h"
#include "zbrs/Rewrite/CounterHooks.h"
#include "zbrs/Support/AtomicOutput.h"
#include "zbrs/Support/ShellQuote.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Program.h"

#include <unistd.h>

namespace zbrs {

std::optional<StringRef> findBoltArg(const OptimizeOptions &Options,
                                     StringRef Flag) {
  for (StringRef Word : llvm::reverse(Options.BoltArgs))
    if (auto [Name, Value] = Word.ltrim('-').split('='); Name == Flag)
      return Value;
  return std::nullopt;
}

std::optional<bool> findBoltSwitch(const OptimizeOptions &Options,
                                   StringRef Flag) {
  std::optional<StringRef> Value = findBoltArg(Options, Flag);
  if (!Value)
    return std::nullopt;
  return *Value != "0" && !Value->equals_insensitive("false");
}

static std::vector<std::string> chooseLayout(const TrainedProfile &Profile) {
  std::vector<std::string> Flags{"--enable-bat", "--reorder-functions=cdsort"};
  // From IP samples llvm-bolt guesses the edges, and blocks that are laid
  // out by those guesses can be slower than the compiler's. So can those
  // that are laid out by a few branches, which make hot code look cold.
  if (!Profile.HasIpSamples && !Profile.IsWeak)
    Flags.insert(Flags.end(), {"--reorder-blocks=ext-tsp", "--split-functions",
                               "--split-all-cold", "--split-eh"});
  return Flags;
}

/// The user's other flags are about the layout, and some exclude counters.
static bool concernsInstrumenting(StringRef Word) {
  return Word.contains("instrument") || Word.contains("skip-funcs") ||
         Word.contains("lse-atomics") || Word.contains("runtime-lib");
}

static std::vector<std::string> chooseFlags(const OptimizeOptions &Options,
                                            const BoltRequest &Request) {
  std::vector<std::string> Flags{"--instrument"};
  if (Request.Profile)
    Flags = chooseLayout(*Request.Profile);
  else if (Request.IsStatic)
    Flags.push_back(
        formatv("--instrumentation-sleep-time={0}", StaticSleepTime));
  else
    Flags.emplace_back("--instrumentation-file-append-pid");
  if (!Request.AlignsForHugePages)
    Flags.emplace_back("--no-huge-pages");
  if (Request.KeepsNops)
    Flags.emplace_back("--keep-nops");
  if (Request.RewritesAll)
    Flags.emplace_back("--lite=0");
  for (const std::string &Word : Options.BoltArgs) // The last value holds.
    if (Request.Profile || concernsInstrumenting(Word))
      Flags.push_back(Word);
  return Flags;
}

/// Writes a file of flags, as there may be too many for a command line.
static Error writeSkipList(StringRef Path, std::span<const std::string> Names) {
  return writeAtomically(Path, [&](raw_ostream &OS) {
    for (StringRef Name : Names) {
      // Each is a regular expression, in which a dot needs no quoting.
      OS << "--skip-funcs=";
      for (char Letter : Name)
        OS << (llvm::isAlnum(Letter) || Letter == '_' ? Letter : '.');
      OS << "(/[0-9]+)?\n"; // It may have been made local.
    }
    return Error::success();
  });
}

static uint64_t sizeOf(StringRef Path) {
  uint64_t Size = 0;
  return llvm::sys::fs::file_size(Path, Size) ? 0 : Size;
}

Error runBolt(const Job &Ctx, const BoltProgram &Bolt,
              const BoltRequest &Request, BoltLog &Log) {
  const OptimizeOptions &Options = Ctx.Options;
  std::vector<std::string> Command = chooseFlags(Options, Request);
  // Only masked DWARF comes out right, whatever the user asks for.
  if (Request.UpdatesDebugInfo || findBoltArg(Options, "update-debug-sections"))
    Command.emplace_back(Request.UpdatesDebugInfo
                             ? "--update-debug-sections"
                             : "--update-debug-sections=0");
  // Version 19 looks for its runtime beside the link by which it was started.
  llvm::SmallString<128> Program;
  auto Found = llvm::sys::findProgramByName(Bolt.Path);
  if (Request.Profile || !Found || llvm::sys::fs::real_path(*Found, Program))
    Program = Bolt.Path;
  Command.emplace(Command.begin(), Program);
  Ctx.Hooks.OnStep("running " +
                   llvm::join(llvm::map_range(Command, shellQuote), " "));
  std::string SkipList = Ctx.scratchFile("skipped");
  if (Error Err = writeSkipList(SkipList, Request.Skipped))
    return Err;
  Command.insert(Command.end(),
                 {"@" + SkipList, Request.Input,
                  Request.Profile
                      ? "--data=" + Request.Profile->Path
                      : "--instrumentation-file=" + Request.ProfilePrefix,
                  "-o=" + Request.Output});

  // It takes about 0.2 s and prints a few hundred bytes for each megabyte.
  uint64_t Size = sizeOf(Request.Input);
  uint64_t MaxLogSize = (8 << 20) + Size / 4;
  double MaxSeconds = 600 + double(Size) * 20e-6;
  std::string LogPath = Ctx.scratchFile("bolt.log");
  ::unlink(Request.Output.c_str()); // That of an earlier run.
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
  if (Options.ShowsBoltLog)
    for (StringRef Line : llvm::split(Log.text().rtrim(), '\n'))
      Ctx.Hooks.OnStep(Line);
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
