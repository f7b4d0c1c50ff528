//===- Main.cpp - Records the branches that a command takes ---------------===//

#include "Console.h"
#include "ContinuousFlags.h"
#include "SelfTestReport.h"
#include "SessionFlags.h"
#include "SourceFlags.h"
#include "StatusLine.h"

#include "zbrs/Elf/Bat.h"
#include "zbrs/Elf/ElfFile.h"
#include "zbrs/Record/SelfTest.h"
#include "zbrs/Support/ShellQuote.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

#include <csignal>
#include <cstring>

using namespace zbrs;

constexpr StringRef Tool = "zbrs-record";
constexpr StringRef Usage =
    R"(Usage: zbrs-record [FLAGS] [--] COMMAND [ARGS...]
       zbrs-record [FLAGS] -p PID[,PID] | -a | -C CPUS
       zbrs-record [FLAGS] --output-dir DIR --cgroup NAME | -p PID | -a

Runs COMMAND and records the branches that it, its threads and its children
take, as a perf.data for zbrs-convert. Exits with COMMAND's status.
With --output-dir, follows a service for as long as it is left running, and
writes counts files for 'zbrs-optimize --profile DIR'.

Examples:
  zbrs-record -o perf.data -- ./app input.txt
  zbrs-record -p 1234 --duration=30 -z
  zbrs-record --kernel -- ./load-test
  zbrs-record --cgroup nginx.service --output-dir /var/lib/zbrs/nginx
)";

static Error checkTracingFlags(const RecordOptions &Options) {
  if (Error Err = checkOneRate(Options.Wanted, Options.Overhead))
    return Err;
  if (Options.Wanted.hasFrequency() && Options.Wanted.EveryBranch)
    return failUsage("--freq has no meaning with --every-branch",
                     "leave out one of the two");
  if (Options.SkipLoader && !Options.Wanted.EveryBranch)
    return failUsage("--skip-loader has no meaning without --every-branch",
                     "add --every-branch, or leave it out");
  return Error::success();
}

namespace {

struct RecordJob {
  RecordOptions Recording;
  std::optional<ContinuousOptions> Continuous;
};

} // namespace

/// Returns nothing if a question was all that was asked, and is answered.
static Expected<std::optional<RecordJob>> parseFlags(const Console &Out,
                                                     int Argc, char **Argv) {
  RecordOptions Options;
  SessionFlags Session;
  ContinuousFlags Continuing;
  SourceFlags Source;
  CommandLine Flags(Tool, Usage, CommandLine::Operands::Command);
  Session.addTo(Flags);
  Continuing.addTo(Flags);
  Source.addTo(Flags);
  Flags.section("The soft source");
  Flags.flag("allow-short-transfers", Options.AllowsShortTransfers,
             "with -p, go on without perf events; a blocking read or write may "
             "then return early");
  Flags.number(
      "overhead", "PERCENT", Options.Overhead, 1, 1000,
      formatv("the CPU time that recording may add (default: {0}; "
              "{1} with -p, {2} with --output-dir); -F fixes the rate instead",
              SoftOptions::DefaultOverhead,
              SoftOptions::DefaultAttachedOverhead,
              SoftOptions::ContinuousOverhead)
          .str()
          .c_str());
  Flags.number(
      "window", "N", Options.Window, 0, 10'000'000,
      formatv("at each sample, the program is paused and the code ahead "
              "of it is simulated: for as long as N simple instructions "
              "take (default: {0}); 0 stops after one stack of branches",
              SoftOptions::DefaultWindow)
          .str()
          .c_str());
  Flags.section("The step source");
  Flags.flag("every-branch", Source.Wanted.EveryBranch,
             "record every taken branch: exact, but thousands of times slower");
  Flags.flag("skip-loader", Options.SkipLoader,
             "with --every-branch, save time by leaving out the dynamic "
             "loader's start-up and the constructors of shared libraries");

  bool IsSelfTestProgram = false;
  Flags.section("");
  Flags.flag(SelfTestProgramFlag, IsSelfTestProgram, "");

  auto Operands = Flags.parse(Argc, Argv);
  if (!Operands)
    return Operands.takeError();
  if (IsSelfTestProgram)
    runSelfTestProgram();
  if (!*Operands || IsSelfTestProgram)
    return std::nullopt;
  Options.Command = std::move(**Operands);
  if (Error Err = Source.finish())
    return Err;
  Options.Wanted = Source.Wanted;
  Options.Sysroot = Source.Sysroot;
  Options.Invocation.assign(Argv, Argv + Argc);
  if (Options.Wanted.Kernel && !Continuing.namesCgroup())
    Session.recordWholeMachine();
  if (Error Err = Session.applyTo(Options))
    return Err;
  if (Error Err = checkTracingFlags(Options))
    return Err;
  Expected<std::optional<ContinuousOptions>> Continuous =
      Continuing.applyTo(Options);
  if (!Continuous)
    return Continuous.takeError();
  if (Source.isQuestion()) {
    Source.Wanted.IsContinuous = Options.Wanted.IsContinuous;
    if (Error Err = Source.answer(Out, Session.spellForPerf(Options.Command)))
      return Err;
    return std::nullopt;
  }
  if (Source.SelfTest && Options.Wanted.Kernel)
    return failUsage("--self-test records a program, and not the kernel",
                     "leave out --kernel");
  if (Source.SelfTest) {
    if (Error Err = runSelfTest(Out, std::move(Options)))
      return Err;
    return std::nullopt;
  }
  if (Options.Command.empty() && Options.Targets.Scope == Target::Kind::Command)
    return failUsage("no command to record",
                     "name one: zbrs-record -- ./app ARGS; or use -p or -a");
  return RecordJob{std::move(Options), std::move(*Continuous)};
}

static std::string quotePath(const std::string &Path) {
  return shellQuote(Path.starts_with('-') ? "./" + Path : Path);
}

static void reportStart(const Console &Out, const RecordOptions &Options,
                        const Plan &Planned) {
  Out.say("source: " + Planned.describe());
  for (const Diagnostic &Warning : Planned.Warnings)
    Out.warn(Warning);
  if (Options.Command.empty() && !Options.Duration)
    Out.say("recording; press Ctrl-C to finish");
}

static void reportLimit(const Console &Out, const RecordOptions &Options,
                        RecordResult::Ending Cause) {
  if (Cause == RecordResult::Ending::Natural)
    return;
  Out.say(formatv(
      "stopped recording at {0}{1}",
      Cause == RecordResult::Ending::MaxSize ? "--max-size" : "--duration",
      Options.Command.empty() ? "" : "; the command runs on to its end"));
}

/// Returns the word that stands for \p Program in a command of zbrs-convert, or
/// nothing if that would refuse the recording.
static std::optional<std::string> nameConvertible(const Console &Out,
                                                  const std::string &Program) {
  auto File = llvm::expectedToOptional(ElfFile::open(Program));
  if (!File)
    return quotePath(Program);
  const ElfFile &Elf = **File;
  if (Elf.isBoltOutput() && Elf.findSection(".symtab") &&
      !Elf.findSection(BatSectionName)) {
    Out.say("'" + Program +
            "' was optimised by BOLT, and has no address "
            "translation note; for a profile, record the original");
    return std::nullopt;
  }
  if (Elf.findSection(".symtab"))
    return quotePath(Program);
  Out.say("'" + Program +
          "' is stripped; UNSTRIPPED is the file as it was before that");
  return "UNSTRIPPED";
}

static void reportNextStep(const Console &Out, const RecordOptions &Options,
                           const RecordResult &Result) {
  if (!Result.Samples) {
    if (!Result.Branches)
      Out.warn({"the recording holds no samples",
                "record more work, or sample more often"});
    else
      Out.warn({"the recording holds no stacks",
                Options.Targets.Pids.empty()
                    ? "give the command more work, or use --every-branch"
                    : "record while the process is busy, or for longer"});
    return;
  }
  if (Result.IsPipe)
    return; // The next command is at its other end.
  std::string Ips =
      traitsOf(Result.Source).Yields == SourceTraits::Sample::Ip ? "-ba " : "";
  if (Options.Wanted.Kernel)
    return Out.say(formatv("next: zbrs-convert {0}KERNEL-BUILD-DIRECTORY -p "
                           "{1} --profile-format=llvm-sample -o kernel.prof",
                           Ips, quotePath(Options.Output)));
  std::string Program = Result.Program.empty() ? "PROGRAM" : Result.Program;
  std::string Profile = (llvm::sys::path::filename(Program) + ".fdata").str();
  std::optional<std::string> Binary =
      Result.Program.empty() ? Program : nameConvertible(Out, Program);
  if (!Binary)
    return;
  Out.say(formatv("next: zbrs-convert {0}{1} -p {2} -o {3}", Ips, *Binary,
                  quotePath(Options.Output), quotePath(Profile)));
}

static std::string
spellTally(llvm::ArrayRef<LookaheadSummary::Tally::value_type> Counts) {
  std::vector<std::string> Parts;
  for (const auto &[Name, Count] : Counts)
    Parts.push_back(formatv("{0} {1:N}", Name, Count));
  return llvm::join(Parts, ", ");
}

static void reportOverhead(const Console &Out, const RecordOptions &Options,
                           double Percent) {
  constexpr double Tolerance = 1.25;
  uint64_t Budget = Options.overhead();
  std::string Line =
      formatv("overhead: {0:F1}% of the program's CPU time", Percent);
  if (!Options.Wanted.hasFrequency())
    Line += formatv(", {0} budget of {1}%",
                    Percent > Tolerance * double(Budget) ? "over the" : "on a",
                    Budget)
                .str();
  Out.say(Line);
}

static void reportSize(const Console &Out, const RecordOptions &Options,
                       const RecordResult &Result) {
  constexpr uint64_t LargeFile = 1'000'000'000;
  if (Result.FileSize <= LargeFile || Result.IsPipe)
    return;
  bool HasBudget = Result.Lookaheads && !Options.Wanted.hasFrequency();
  Out.say(formatv("for a smaller file, {0}{1}",
                  Options.Compress ? "" : "add -z or ",
                  HasBudget ? "lower --overhead" : "record less"));
}

static void reportLookaheads(const Console &Out, const RecordOptions &Options,
                             const LookaheadSummary &Summary) {
  constexpr size_t MaxNamed = 5;
  if (Summary.Overhead)
    reportOverhead(Out, Options, 100 * *Summary.Overhead);
  if (Summary.LongestPause.count())
    Out.say(formatv("pauses: {0:F2} ms at the median, {1:F2} ms at the longest",
                    double(Summary.MedianPause.count()) / 1000,
                    double(Summary.LongestPause.count()) / 1000));
  if (!Summary.Ends.empty())
    Out.say("simulated the code ahead of each sample; outcomes: " +
            spellTally(Summary.Ends));
  if (!Summary.Unmodelled.empty())
    Out.say(
        "commonest unmodelled instructions: " +
        spellTally(llvm::ArrayRef(Summary.Unmodelled).take_front(MaxNamed)));
}

static void report(const Console &Out, const RecordOptions &Options,
                   const RecordResult &Result) {
  if (Result.Signal)
    Out.say(formatv("'{0}' was ended by signal {1} ({2})",
                    Options.Command.front(), Result.Signal,
                    ::strsignal(Result.Signal)));
  for (const Diagnostic &Warning : Result.Warnings)
    Out.warn(Warning);
  if (Result.Lookaheads)
    reportLookaheads(Out, Options, *Result.Lookaheads);
  std::string Contents =
      Result.Branches ? countOf(Result.Samples, "stack") + " with " +
                            countOf(*Result.Branches, "branch", "branches")
                      : countOf(Result.Samples, "sample");
  Out.say(formatv("wrote {0} to '{1}' ({2}, source: {3})", Contents,
                  Options.Output, countOf(Result.FileSize, "byte"),
                  nameOf(Result.Source)));
  reportSize(Out, Options, Result);
  reportNextStep(Out, Options, Result);
}

static int reportFailure(const Console &Out, Error Err) {
  Diagnostic Cause = takeDiagnostic(std::move(Err));
  int Status = Out.finish(fail(Cause));
  if (Cause.Kind == FailureKind::CommandNotFound)
    return 127; // As a shell does.
  return Cause.Kind == FailureKind::CommandNotExecutable ? 126 : Status;
}

/// A shell leaves its loop or script only if its child died of the Ctrl-C.
static void dieOfInterrupt() {
  sigset_t Interrupt;
  sigemptyset(&Interrupt);
  sigaddset(&Interrupt, SIGINT);
  ::signal(SIGINT, SIG_DFL);
  ::sigprocmask(SIG_UNBLOCK, &Interrupt, nullptr);
  ::raise(SIGINT);
}

int main(int Argc, char **Argv) {
  Console Out(Tool);
  Expected<std::optional<RecordJob>> Parsed = parseFlags(Out, Argc, Argv);
  if (!Parsed)
    return Out.finish(Parsed.takeError());
  if (!*Parsed)
    return 0;
  const RecordOptions &Options = (*Parsed)->Recording;
  if (const std::optional<ContinuousOptions> &Continuous =
          (*Parsed)->Continuous)
    return Out.finish(recordContinuously(
        Options, *Continuous,
        {.OnStep = [&](const Twine &Step) { Out.say(Step); },
         .OnWarning = [&](const Diagnostic &Warning) { Out.warn(Warning); }}));
  StatusLine Line;
  Expected<RecordResult> Result = record(
      Options,
      {.OnStart =
           [&](const Plan &Planned) { reportStart(Out, Options, Planned); },
       .OnStatus = [&](const RecordingStatus &Status) { Line.show(Status); },
       .OnFinish =
           [&](const RecordResult &Finished) {
             Line.erase();
             reportLimit(Out, Options, Finished.Cause);
           }});
  Line.erase();
  if (!Result)
    return reportFailure(Out, Result.takeError());
  report(Out, Options, *Result);
  if (Result->Signal == SIGINT)
    dieOfInterrupt();
  return Result->ExitStatus;
}
