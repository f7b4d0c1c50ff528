//===- Bolt.cpp - Finds and runs llvm-bolt --------------------------------===//

#include "Bolt.h"

#include "Process.h"

#include "zbrs/Support/ShellQuote.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/Regex.h"

#include <fcntl.h>
#include <map>
#include <unistd.h>

namespace zbrs {

/// Older ones lack cdsort, and write a BAT note that zbrs cannot read.
constexpr unsigned OldestBolt = 19;
/// The share of the samples that llvm-bolt may discard as stale.
constexpr double MaxStalePercent = 5;

static std::string readLog(StringRef Path) {
  auto File = llvm::MemoryBuffer::getFile(Path);
  return File ? (*File)->getBuffer().str() : "";
}

/// Returns the number that the group in \p Pattern matches, or 0.
static double findFigure(StringRef Log, StringRef Pattern) {
  llvm::SmallVector<StringRef, 2> Groups;
  double Value = 0;
  if (llvm::Regex(Pattern).match(Log, &Groups))
    llvm::to_float(Groups[1], Value);
  return Value;
}

static Error checkBoltVersion(const Job &Work, const std::string &Path) {
  std::string Log = Work.scratchFile("version");
  Expected<ProcessEnd> End =
      runProcess({.Command = {Path, "--version"}, .Stdout = Log});
  if (!End)
    return End.takeError();
  auto Major = unsigned(findFigure(readLog(Log), "LLVM version ([0-9]+)"));
  if (Major >= OldestBolt)
    return Error::success();
  return fail(
      Major ? formatv("'{0}' is version {1}", Path, Major).str()
            : "'" + Path + "' does not answer --version as LLVM does",
      formatv("give --bolt the path of llvm-bolt {0} or later", OldestBolt));
}

/// The one that the shell would run comes first, and then the newest.
static std::vector<std::string> listBolts() {
  std::multimap<unsigned, std::string, std::greater<>> Versioned;
  auto Scan = [&](StringRef Directory, StringRef Prefix, StringRef Suffix) {
    std::error_code Code;
    for (llvm::sys::fs::directory_iterator Entry(Directory, Code), End;
         !Code && Entry != End; Entry.increment(Code)) {
      StringRef Name = llvm::sys::path::filename(Entry->path());
      if (unsigned Major;
          Name.consume_front(Prefix) && llvm::to_integer(Name, Major, 10))
        Versioned.emplace(Major, Entry->path() + Suffix.str());
    }
  };
  for (StringRef Directory : llvm::split(StringRef(::getenv("PATH")), ':'))
    Scan(Directory, "llvm-bolt-", "");
  Scan("/usr/lib", "llvm-", "/bin/llvm-bolt");

  std::vector<std::string> Paths;
  if (auto Plain = llvm::sys::findProgramByName("llvm-bolt"))
    Paths.push_back(*Plain);
  llvm::append_range(Paths, llvm::make_second_range(Versioned));
  return Paths;
}

Expected<std::string> findBolt(const Job &Work) {
  if (const std::string &Named = Work.Options.Bolt; !Named.empty()) {
    if (Error Err = checkBoltVersion(Work, Named))
      return locate("--bolt", std::move(Err));
    return Named;
  }
  for (const std::string &Path : listBolts())
    if (!llvm::errorToBool(checkBoltVersion(Work, Path)))
      return Path;
  return fail(formatv("found no llvm-bolt of version {0} or later, on PATH or "
                      "in /usr/lib/llvm-*/bin",
                      OldestBolt),
              "install it (on Debian: apt install bolt-22), or name it with "
              "--bolt");
}

static std::vector<std::string> chooseFlags(const ElfFile &Binary,
                                            const TrainedProfile &Profile) {
  std::vector<std::string> Flags{"--enable-bat", "--reorder-functions=cdsort"};
  // From plain samples llvm-bolt guesses the edges, and blocks that are laid
  // out by those guesses can be slower than the compiler's. So can those
  // that are laid out by a few branches, which make hot code look cold.
  if (!Profile.IsPlain && !Profile.IsWeak)
    Flags.insert(Flags.end(), {"--reorder-blocks=ext-tsp", "--split-functions",
                               "--split-all-cold"});
  if (Binary.findSection(".debug_info")) // Else llvm-bolt would drop it.
    Flags.emplace_back("--update-debug-sections");
  return Flags;
}

static bool hasOwnStalePolicy(const OptimizeOptions &Options) {
  return llvm::any_of(Options.BoltArgs, [](StringRef Flag) {
    Flag = Flag.ltrim('-');
    return Flag.starts_with("stale-threshold") ||
           Flag == "infer-stale-profile" || Flag == "infer-stale-profile=1" ||
           Flag == "infer-stale-profile=true";
  });
}

/// llvm-bolt succeeds with any profile, and only its log tells how that fitted.
static Error judgeFit(const Job &Work, const TrainedProfile &Profile,
                      StringRef Log) {
  const OptimizeOptions &Options = Work.Options;
  auto Fitted = uint64_t(findFigure(
      Log, "BOLT-INFO: ([0-9]+) out of [0-9]+ functions in the binary"));
  auto Unknown =
      uint64_t(findFigure(Log, "profile for ([0-9]+) objects was ignored"));
  double Stale =
      findFigure(Log, "\\(([0-9.]+)%\\) belong to functions with invalid");
  StringRef Remedy = Options.Profile.empty()
                         ? "record for longer, or try another --source"
                         : "make a profile of this build: leave out --profile, "
                           "and give a workload to record";
  std::string Misfit;
  bool IsSevere = true;
  if (Profile.IsUnchecked && Unknown > Fitted) {
    Misfit = formatv("the profile is stale: '{0}' lacks {1:N} of its "
                     "functions, and has {2:N}",
                     Options.Binary, Unknown, Fitted);
  } else if (Stale > 0) {
    IsSevere = Stale > MaxStalePercent;
    Misfit = formatv("the profile is stale: {0:F1}% of its samples do not fit "
                     "the code of '{1}'",
                     Stale, Options.Binary);
  }
  if (!Misfit.empty() && IsSevere && !hasOwnStalePolicy(Options))
    return fail(Misfit, Remedy);
  if (!Fitted)
    return fail(formatv("the profile is empty: it has nothing on any function "
                        "of '{0}' that llvm-bolt can rewrite",
                        Options.Binary),
                Remedy);
  if (!Misfit.empty())
    Work.Hooks.OnWarning({Misfit, Remedy.str()});
  Work.Hooks.OnStep(formatv("llvm-bolt had a profile for {0:N} function{1}",
                            Fitted, Fitted == 1 ? "" : "s"));
  return Error::success();
}

/// llvm-bolt notes its command line in the output. With the random ends of the
/// temporary names blanked, the same inputs give the same file.
static Error blankTemporaryNames(const Job &Work) {
  constexpr StringRef Blank = "XXXXXX";
  auto File = llvm::MemoryBuffer::getFile(Work.Candidate);
  if (!File || (*File)->getBuffer().empty())
    return fail("llvm-bolt wrote no binary", "check each --bolt-arg");
  FileDescriptor Out(::open(Work.Candidate.c_str(), O_WRONLY | O_CLOEXEC));
  for (const std::string &Name : {Work.Scratch, Work.Candidate}) {
    size_t Start = (*File)->getBuffer().rfind(Name);
    if (Start != StringRef::npos &&
        ::pwrite(Out.get(), Blank.begin(), Blank.size(),
                 off_t(Start + Name.size() - Blank.size())) < 0)
      return failErrno(errno, "cannot write '" + Work.Options.Output + "'");
  }
  return Error::success();
}

Error runBolt(const Job &Work, const std::string &Bolt, const ElfFile &Binary,
              const TrainedProfile &Profile) {
  const OptimizeOptions &Options = Work.Options;
  if (Profile.IsPlain)
    Work.Hooks.OnWarning(
        {"the profile has plain samples and no branches, so by default only "
         "functions are reordered",
         "for the full gain, record branches: leave out --source and "
         "--profile"});
  if (Profile.IsWeak)
    Work.Hooks.OnWarning(
        {"with so little data, moving blocks could slow the program down, so "
         "by default only functions are reordered",
         "for the full gain, record a longer workload, or repeat it with "
         "--runs; to insist, pass --bolt-arg=--reorder-blocks=ext-tsp "
         "--bolt-arg=--split-functions"});
  std::vector<std::string> Command = chooseFlags(Binary, Profile);
  llvm::append_range(Command, Options.BoltArgs); // The last value holds.
  Command.insert(Command.begin(), Bolt);
  Work.Hooks.OnStep("running " +
                    llvm::join(llvm::map_range(Command, shellQuote), " "));
  // llvm-bolt would take "-x" for a flag, and "@x" for a file of flags.
  bool IsAmbiguous = StringRef("-@").contains(Options.Binary.front());
  Command.insert(Command.end(),
                 {(IsAmbiguous ? "./" : "") + Options.Binary,
                  "--data=" + Profile.Path, "-o=" + Work.Candidate});

  std::string LogPath = Work.scratchFile("bolt.log");
  Expected<ProcessEnd> End =
      runProcess({.Command = Command, .Stdout = LogPath, .Stderr = LogPath});
  if (!End)
    return End.takeError();
  std::string Log = readLog(LogPath);
  if (Options.ShowsBoltLog)
    for (StringRef Line : llvm::split(StringRef(Log).rtrim(), '\n'))
      Work.Hooks.OnStep(Line);
  if (End->failed())
    return fail("llvm-bolt " + End->describe(),
                "its last words were:\n" + quoteLastLines(LogPath) +
                    "--bolt-arg changes its flags, and --verbose shows all");
  if (Error Err = blankTemporaryNames(Work))
    return Err;
  return judgeFit(Work, Profile, Log);
}

} // namespace zbrs
