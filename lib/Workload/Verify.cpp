//===- Verify.cpp - Compares new binaries with old ones -------------------===//

#include "zbrs/Workload/Verify.h"

#include "Capture.h"
#include "Counters.h"
#include "FileOutput.h"

#include "zbrs/Workload/Substitution.h"

#include "llvm/Support/Errno.h"

#include <cstring>

namespace zbrs {

namespace {

struct StreamOutput {
  StringRef Name;
  OutputHistory History{};
};

class Verifier {
public:
  Verifier(Harness &Runs, const VerifiedSides &Sides,
           const VerifyOptions &Options)
      : Runs(Runs), Sides(Sides), Options(Options),
        Files(Options.Files.begin(), Options.Files.end()) {}

  Error rehearse();
  Expected<Verification> run();

private:
  Error addStandIn(const std::vector<Overlay> &Side, StringRef Adjective,
                   bool NeedsAll);
  Expected<RunEnd> launch(Variant Which, ProcessCounters *Counters,
                          ProcessSetup Setup);
  Expected<RunEnd> launchAndRead(Variant Which, ProcessCounters *Counters);
  Error blame(Variant Which, const RunFault &Fault);
  Expected<RunEnd> runOnce(Variant Which, ProcessCounters *Counters = nullptr);
  Error checkLoadNeedsServer();
  Error warmUpAndCount();
  Error time();
  void warnIfIdle() const;
  Error failChanged(const Twine &Name, const OutputHistory &History,
                    const OutputVerdict &Verdict) const;
  void noteVariation(const Twine &Name, const OutputVerdict &Verdict);
  Error compare(const StreamOutput &Output);
  Error compare(const FileOutput &Output);
  Error compareAll();
  Error compareAndConfirm();

  Harness &Runs;
  const VerifiedSides &Sides;
  const VerifyOptions &Options;
  StringRef Party = Runs.Options.isServer() ? "load" : "workload";
  std::vector<Substitution> StandIns; ///< Indexed by Variant.
  std::array<StreamOutput, 2> Streams{
      {{"standard output"}, {"standard error"}}};
  /// The pipes of earlier runs that a background process still holds.
  std::vector<std::unique_ptr<Capture>> HeldPipes;
  std::vector<Diagnostic> Omissions; ///< Warnings of output not compared.
  std::vector<FileOutput> Files;
  std::vector<CounterGroup> Events;
  std::vector<RunEnd> OldRuns; ///< The old binary's successful runs.
  double SlowestOld = 0;       ///< The longest of OldRuns, in seconds.
  int NewCrash = 0;
  Verification Result{};
};

} // namespace

Error Verifier::addStandIn(const std::vector<Overlay> &Side,
                           StringRef Adjective, bool NeedsAll) {
  Expected<Substitution> Made = Substitution::create(
      Runs, Side, {Sides.Requester, "would compare nothing", Adjective},
      NeedsAll);
  if (Made)
    StandIns.push_back(std::move(*Made));
  return Made.takeError();
}

Expected<RunEnd> Verifier::launch(Variant Which, ProcessCounters *Counters,
                                  ProcessSetup Setup) {
  if (SlowestOld > 0)
    Setup.IsOverdue = [&](double Seconds) {
      return Seconds > 10 * SlowestOld + 5;
    };
  Setup.OnHeld = [&](pid_t Pid) {
    for (FileOutput &Output : Files)
      Output.beginRun();
    if (Counters)
      Counters->attach(Events, Pid);
  };
  return StandIns[Which].run(Setup);
}

/// Runs the workload and, if it succeeds, records its stdout and stderr.
Expected<RunEnd> Verifier::launchAndRead(Variant Which,
                                         ProcessCounters *Counters) {
  std::array Lines{Transcriber(Streams[0].History.plan()),
                   Transcriber(Streams[1].History.plan())};
  std::array<std::unique_ptr<Capture>, 2> Pipes;
  for (auto [Pipe, Each] : llvm::zip(Pipes, Lines))
    if (Error Err = Capture::start(std::bind_front(&Transcriber::add, &Each))
                        .moveInto(Pipe))
      return Err;
  Expected<RunEnd> End =
      launch(Which, Counters,
             {.Stdout = Pipes[0]->path(), .Stderr = Pipes[1]->path()});
  if (!End)
    return End;
  const Capture &Errors = *Pipes[1];
  auto Deadline = deadlineForLateOutput();
  for (std::unique_ptr<Capture> &Pipe : Pipes)
    if (!Pipe->finish(Deadline))
      HeldPipes.push_back(std::move(Pipe));
  if (!End->Fault)
    for (auto [Output, Each] : llvm::zip(Streams, Lines))
      Output.History.addRun(Which, std::move(Each).finish());
  else if (End->Fault->Party == Party)
    End->Fault->LastWords = quoteEnd(Errors.tail());
  return End;
}

Error Verifier::blame(Variant Which, const RunFault &Fault) {
  // Before blaming a binary, rule out an unrepeatable workload or the mounts.
  if (Error Err = Which == New      ? runOnce(Old).takeError()
                  : OldRuns.empty() ? StandIns[Old].checkIsHarmless(Fault)
                                    : Error::success())
    return Err;
  std::string Remedy = Fault.Remedy;
  if (Which == New)
    Remedy = formatv("it succeeds with the {0} binary; {1}", Sides.OldAdjective,
                     Sides.Remedy);
  else if (Remedy.empty())
    Remedy = formatv("{0} needs a command that succeeds every time; {1} can "
                     "clean up before each run",
                     Sides.Requester, Setting::Prepare);
  return fail(formatv("with the {0} binary, the {1} {2}",
                      Which == Old ? Sides.OldAdjective : Sides.NewAdjective,
                      Fault.Party, Fault.What),
              Fault.LastWords + Remedy);
}

Expected<RunEnd> Verifier::runOnce(Variant Which, ProcessCounters *Counters) {
  Expected<RunEnd> End = launchAndRead(Which, Counters);
  if (!End)
    return End;
  if (End->Fault)
    return blame(Which, *End->Fault);
  if (Which == Old) {
    OldRuns.push_back(*End);
    SlowestOld = std::max(SlowestOld, End->Seconds);
  } else if (End->ShutdownCrash) {
    NewCrash = End->ShutdownCrash;
  }
  for (FileOutput &Output : Files) {
    if (Error Err = Output.addRun(Which))
      return Err;
    if (Output.Files.empty())
      return fail(
          formatv(
              "the workload did not write '{0}', so {1} would compare nothing",
              Output.Path, Setting::VerifyFile),
          "check the path; " + adviseToPrepare());
  }
  return End;
}

/// Fails if the load succeeds with no server, as when another instance answers.
Error Verifier::checkLoadNeedsServer() {
  const RunEnd &First = OldRuns.front();
  if (!Runs.Options.isServer() || First.CpuSeconds > First.Seconds / 10)
    return Error::success();
  Expected<RunEnd> Alone = Runs.run({.IsOverdue = [&](double Seconds) {
    return Seconds > 2 * First.Seconds + 1;
  }});
  if (!Alone || Alone->Fault)
    return Alone.takeError();
  return fail(
      formatv(
          "the load succeeds without the server, so {0} would compare nothing",
          Sides.Requester),
      "stop any other instance that it talks to, and have it fail when it gets "
      "no answer");
}

/// Makes the warm-up runs, then reads perf counters in runs that are not timed,
/// since counting can slow a virtual machine down.
Error Verifier::warmUpAndCount() {
  Expected<Machine> Host = probeMachine(Sides.Sysroot);
  if (!Host)
    return Host.takeError();
  Runs.MayOpenEvents = !Host->Rights.OwnTasksError;
  auto NeedsOldRun = [&] {
    return OldRuns.empty() || Streams[0].History.needsOldRun() ||
           Streams[1].History.needsOldRun() ||
           llvm::any_of(Files, std::mem_fn(&FileOutput::needsOldRun));
  };
  while (NeedsOldRun())
    if (Error Err = runOnce(Old).takeError())
      return Err;
  if (Error Err = runOnce(New).takeError())
    return Err;
  if (Error Err = checkLoadNeedsServer())
    return Err;
  Events = planFrontEndCounters(*Host);
  if (Events.empty())
    return Error::success();

  std::array<ProcessCounters::Counts, 2> Counts;
  int Refusal = 0;
  for (Variant Which : {Old, New}) {
    ProcessCounters Counters;
    if (Error Err = runOnce(Which, &Counters).takeError())
      return Err;
    Counts[Which] = Counters.read();
    Refusal = Counters.refusal();
  }
  for (const auto &[Name, Before] : Counts[Old])
    if (Counts[New].contains(Name))
      Result.Counters.push_back({Name, Before, Counts[New][Name]});
  if (Refusal)
    Runs.Hooks.OnWarning(
        {"front-end counters are left out: " + llvm::sys::StrError(Refusal),
         "'" + Setting::MachineCheck + "' says what this machine allows"});
  return Error::success();
}

Error Verifier::time() {
  std::vector<TimedPair> Elapsed, Cpu;
  for (uint64_t Pair = 0; Pair < Options.Runs; ++Pair) {
    // Alternate which binary runs first, so that drift favours neither.
    std::array<RunEnd, 2> Ends;
    for (Variant Which : {Variant(Pair % 2), Variant(1 - Pair % 2)})
      if (Error Err = runOnce(Which).moveInto(Ends[Which]))
        return Err;
    Elapsed.push_back({Ends[Old].Seconds, Ends[New].Seconds});
    Cpu.push_back({Ends[Old].CpuSeconds, Ends[New].CpuSeconds});
  }
  Result.Elapsed = estimateSpeedup(Elapsed);
  Result.Cpu = estimateSpeedup(Cpu);
  // Run the old binary last too, so a change of date also shows in its output.
  return Options.Runs % 2 ? runOnce(Old).takeError() : Error::success();
}

void Verifier::warnIfIdle() const {
  double Later = OldRuns.back().CpuSeconds;
  if (bool WasBusy = isIdle(Later, OldRuns.front().CpuSeconds);
      WasBusy || isIdle(Later, Sides.TrainingSeconds))
    Runs.Hooks.OnWarning(describeIdleRun(
        "the timed runs", WasBusy ? "the first run" : "the training"));
}

Error Verifier::failChanged(const Twine &Name, const OutputHistory &History,
                            const OutputVerdict &Verdict) const {
  return fail(formatv("the {0} binary changed {1} in {2} of {3} runs; the {4} "
                      "gave the same{5} in all {6}",
                      Sides.NewAdjective, Name, Verdict.OddRuns,
                      History.countRuns(New), Sides.OldAdjective,
                      Verdict.Varies ? " there" : "", History.countRuns(Old)),
              Verdict.Difference +
                  "unless the program prints its own addresses, size or "
                  "speed, this is a fault; " +
                  Sides.Remedy);
}

void Verifier::noteVariation(const Twine &Name, const OutputVerdict &Verdict) {
  uint64_t Omitted = Verdict.Lines - Verdict.ComparedLines;
  std::string What = "it was";
  if (Verdict.ComparedLines && !Omitted)
    What = "the order of the lines was";
  else if (Verdict.ComparedLines)
    What = formatv("{0:N} of {1:N} lines{2} {3}", Omitted, Verdict.Lines,
                   Verdict.ComparesOrder ? "" : " and the order of the rest",
                   Omitted == 1 && Verdict.ComparesOrder ? "was" : "were");
  Omissions.push_back({formatv("{0} varies from run to run with the {1} "
                               "binary too, so {2} not compared",
                               Name, Sides.OldAdjective, What),
                       "for a full check, leave times, pids and random values "
                       "out of it, and start each run afresh with " +
                           Setting::Prepare});
}

/// Returns \p Name, with the number of lines compared if some were skipped.
static std::string describeEqual(StringRef Name, const OutputVerdict &Verdict) {
  if (Verdict.ComparedLines == Verdict.Lines)
    return Name.str();
  return formatv("{0} ({1:N} of {2:N} lines)", Name, Verdict.ComparedLines,
                 Verdict.Lines);
}

Error Verifier::compare(const StreamOutput &Output) {
  std::string Name = formatv("the {0}'s {1}", Party, Output.Name);
  OutputVerdict Verdict = Output.History.judge();
  if (Verdict.OddRuns)
    return failChanged(Name, Output.History, Verdict);
  Result.IsSilent &= !Verdict.Lines;
  if (Verdict.Varies)
    noteVariation(Name, Verdict);
  if (Verdict.ComparedLines)
    Result.Equal.push_back(describeEqual(Output.Name, Verdict));
  return Error::success();
}

Error Verifier::compare(const FileOutput &Output) {
  Result.IsSilent = false;
  // If file names vary between old runs, ignore files that only new runs wrote.
  bool HasVaryingNames = llvm::any_of(Output.Files, [](const auto &File) {
    return File.second.countUnwritten(Old) && !File.second.isNeverWritten(Old);
  });
  std::vector<StringRef> Varying;
  OutputVerdict Sum; // Totals over the files that vary between old runs.
  size_t Equal = 0;
  for (const auto &[Name, History] : Output.Files) {
    if (HasVaryingNames && History.isNeverWritten(Old))
      continue;
    OutputVerdict Verdict = History.judge();
    if (Verdict.OddRuns)
      return failChanged("'" + Name + "'", History, Verdict);
    if (Name == Output.Path && (Verdict.ComparedLines || !Verdict.Varies))
      Result.Equal.push_back(describeEqual(Name, Verdict));
    if (!Verdict.Varies) {
      Equal += Name != Output.Path;
      continue;
    }
    Varying.push_back(Name);
    Sum.Lines += Verdict.Lines;
    Sum.ComparedLines += Verdict.ComparedLines;
    Sum.ComparesOrder &= Verdict.ComparesOrder;
  }
  if (Varying.size() == 1)
    noteVariation("'" + Varying.front() + "'", Sum);
  else if (!Varying.empty())
    noteVariation(formatv("each of {0:N} files, such as '{1}',", Varying.size(),
                          Varying.front()),
                  Sum);
  if (Equal)
    Result.Equal.push_back(formatv("{0:N} file{1} in {2}", Equal,
                                   Equal == 1 ? "" : "s", Output.Path));
  return Error::success();
}

Error Verifier::compareAll() {
  Omissions.clear();
  Result.IsSilent = true;
  Result.Equal = {Runs.Options.isServer() ? "the load's exit status"
                                          : "exit status"};
  for (const StreamOutput &Output : Streams)
    if (Error Err = compare(Output))
      return Err;
  for (const FileOutput &Output : Files)
    if (Error Err = compare(Output))
      return Err;
  return Error::success();
}

/// Compares all outputs. A timestamp can match in a few runs by chance, so a
/// difference is reported only if it survives more runs of the old binary.
Error Verifier::compareAndConfirm() {
  constexpr unsigned MoreRuns = 8;
  if (!llvm::errorToBool(compareAll()))
    return Error::success();
  Runs.Hooks.OnStep(formatv("the outputs differ; {0} more runs of the {1} "
                            "binary will show whether its own vary",
                            MoreRuns, Sides.OldAdjective));
  for (unsigned Run = 0; Run < MoreRuns; ++Run)
    if (Error Err = runOnce(Old).takeError())
      return Err;
  return compareAll();
}

Error Verifier::rehearse() {
  if (Error Err = addStandIn(Sides.Old, Sides.OldAdjective, /*NeedsAll=*/false))
    return Err;
  Runs.Hooks.OnStep(formatv("checking that {0} can repeat the {1}: 2 runs",
                            Sides.Requester, Party));
  if (Error Err = runOnce(Old).takeError())
    return Err;
  Expected<RunEnd> Second = runOnce(Old);
  if (!Second || isIdle(Second->CpuSeconds, OldRuns.front().CpuSeconds)) {
    Diagnostic Cause = Second ? describeIdleRun("the second run", "the first")
                              : takeDiagnostic(Second.takeError());
    Cause.Note += formatv("\nthe first run succeeded, and its work is not "
                          "undone; to train on a single run, leave out {0}",
                          Sides.Requester);
    return fail(Cause);
  }
  return checkLoadNeedsServer();
}

Expected<Verification> Verifier::run() {
  if (Error Err = addStandIn(Sides.Old, Sides.OldAdjective, /*NeedsAll=*/true))
    return Err;
  if (Error Err = addStandIn(Sides.New, Sides.NewAdjective, /*NeedsAll=*/true))
    return Err;
  Runs.Hooks.OnStep(formatv("verifying: {0} timed runs of each binary, in turn",
                            Options.Runs));
  if (Error Err = warmUpAndCount())
    return Err;
  if (Error Err = time())
    return Err;
  warnIfIdle();
  if (NewCrash && llvm::none_of(OldRuns, std::mem_fn(&RunEnd::ShutdownCrash)))
    return fail(
        formatv("with the {0} binary, the server crashed as it shut down: {1}",
                Sides.NewAdjective, ::strsignal(NewCrash)),
        formatv("it never did with the {0} one; {1}", Sides.OldAdjective,
                Sides.Remedy));
  if (Error Err = compareAndConfirm())
    return Err;
  llvm::for_each(Omissions, Runs.Hooks.OnWarning);
  if (!HeldPipes.empty())
    Runs.Hooks.OnWarning(
        {formatv("a background process outlived the {0}, so what it printed "
                 "later was not compared",
                 Party),
         "have the command wait for it, or redirect its output"});
  return std::move(Result);
}

Error checkVerifiable(Harness &Runs, const VerifiedSides &Sides,
                      const VerifyOptions &Options) {
  return Verifier(Runs, Sides, Options).rehearse();
}

Expected<Verification> verify(Harness &Runs, const VerifiedSides &Sides,
                              const VerifyOptions &Options) {
  return Verifier(Runs, Sides, Options).run();
}

} // namespace zbrs
