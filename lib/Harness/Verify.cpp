//===- Verify.cpp - Compares new binaries with old ones -------------------===//

#include "zbrs/Harness/Verify.h"

#include "Counters.h"
#include "Outputs.h"

#include "zbrs/Harness/StandIn.h"

#include "llvm/Support/Errno.h"

#include <cstring>

namespace zbrs {

namespace {

class Verifier {
public:
  Verifier(Harness &Runs, const VerifiedSides &Sides,
           const VerifyOptions &Options)
      : Runs(Runs), Sides(Sides), Options(Options),
        Streams{{{"standard output", Runs.scratchFile("stdout")},
                 {"standard error", Runs.scratchFile("stderr")}}},
        Files(Options.Files.begin(), Options.Files.end()) {}

  Expected<Verification> run();

private:
  Expected<RunEnd> launch(Variant Which, ProcessCounters *Counters);
  Error blame(Variant Which, const RunFault &Fault);
  Expected<RunEnd> runOnce(Variant Which, ProcessCounters *Counters = nullptr);
  Error checkLoadNeedsServer();
  Error warmUpAndCount();
  Error time();
  void warnIfIdle() const;
  Error failChanged(const Twine &Name, const OutputHistory &History,
                    const Twine &Detail = "") const;
  void warnOfVariation(const Twine &Name) const;
  Error compare(const StreamOutput &Output);
  Error compare(const FileOutput &Output);

  Harness &Runs;
  const VerifiedSides &Sides;
  const VerifyOptions &Options;
  StringRef Party = Runs.Options.isServer() ? "load" : "workload";
  std::vector<StandIn> StandIns; ///< By variant.
  std::array<StreamOutput, 2> Streams;
  std::vector<FileOutput> Files;
  std::vector<CounterGroup> Events;
  std::vector<RunEnd> OldRuns; ///< Those that succeeded.
  double SlowestOld = 0;       ///< In seconds.
  int NewCrash = 0;
  Verification Result{.IsSilent = true};
};

} // namespace

Expected<RunEnd> Verifier::launch(Variant Which, ProcessCounters *Counters) {
  ProcessSetup Setup{.Stdout = Streams[0].Path, .Stderr = Streams[1].Path};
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

Error Verifier::blame(Variant Which, const RunFault &Fault) {
  // A workload that cannot be repeated is not the new binary's fault.
  if (Error Err = Which == New      ? runOnce(Old).takeError()
                  : OldRuns.empty() ? StandIns[Old].checkMountIsHarmless(Fault)
                                    : Error::success())
    return Err;
  std::string Remedy = Fault.Remedy;
  if (Which == New)
    Remedy = formatv("it succeeds with the {0} binary; {1}", Sides.OldAdjective,
                     Sides.Remedy);
  else if (Remedy.empty())
    Remedy = formatv("{0} needs a command that succeeds every time; {1} can "
                     "clean up before each run",
                     Sides.Asker, Setting::Prepare);
  return fail(formatv("with the {0} binary, the {1} {2}",
                      Which == Old ? Sides.OldAdjective : Sides.NewAdjective,
                      Fault.Party, Fault.What),
              Fault.LastWords + Remedy);
}

Expected<RunEnd> Verifier::runOnce(Variant Which, ProcessCounters *Counters) {
  Expected<RunEnd> End = launch(Which, Counters);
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
  for (StreamOutput &Output : Streams)
    if (Error Err = Output.addRun(Which))
      return Err;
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

/// If the server had little to do, the load may be talking to another.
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
          Sides.Asker),
      "stop any other instance that it talks to, and have it fail when it gets "
      "no answer");
}

/// Counting can slow a virtual machine down, so these runs are not timed.
Error Verifier::warmUpAndCount() {
  Expected<Machine> Host = probeMachine(Sides.Sysroot);
  if (!Host)
    return Host.takeError();
  Runs.MayOpenEvents = !Host->Rights.OwnTasksError;
  for (Variant Which : {Old, New})
    if (Error Err = runOnce(Which).takeError())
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
    // Each goes first in turn, so that a drift favours neither.
    std::array<RunEnd, 2> Ends;
    for (Variant Which : {Variant(Pair % 2), Variant(1 - Pair % 2)})
      if (Error Err = runOnce(Which).moveInto(Ends[Which]))
        return Err;
    Elapsed.push_back({Ends[Old].Seconds, Ends[New].Seconds});
    Cpu.push_back({Ends[Old].CpuSeconds, Ends[New].CpuSeconds});
  }
  Result.Elapsed = estimateSpeedup(Elapsed);
  Result.Cpu = estimateSpeedup(Cpu);
  // The old side runs first and last, so it sees any change of the date.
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
                            const Twine &Detail) const {
  return fail(formatv("the {0} binary changed {1} in {2} of {3} runs; the {4} "
                      "gave the same in all {5}",
                      Sides.NewAdjective, Name, History.countOddRuns(),
                      History.Hashes[New].size(), Sides.OldAdjective,
                      History.Hashes[Old].size()),
              Detail +
                  "unless the program prints its own addresses or size, this "
                  "is a fault; " +
                  Sides.Remedy);
}

void Verifier::warnOfVariation(const Twine &Name) const {
  Runs.Hooks.OnWarning({formatv("{0} varies from run to run with the {1} "
                                "binary too, so it was not compared",
                                Name, Sides.OldAdjective),
                        "for a full check, leave times, pids and random values "
                        "out of it, and start each run afresh with " +
                            Setting::Prepare});
}

Error Verifier::compare(const StreamOutput &Output) {
  const OutputHistory &History = Output.History;
  std::string Name = formatv("the {0}'s {1}", Party, Output.Name);
  Result.IsSilent &= History.isNeverWritten(Old);
  if (History.varies()) {
    // A load generator is there to print times.
    if (!Runs.Options.isServer())
      warnOfVariation(Name);
  } else if (History.countOddRuns()) {
    return failChanged(Name, History, Output.quoteFirstDifference());
  } else if (!History.isNeverWritten(Old)) {
    Result.Equal.push_back(Output.Name.str());
  }
  return Error::success();
}

Error Verifier::compare(const FileOutput &Output) {
  Result.IsSilent = false;
  // Then each run of the new binary makes names of its own too.
  bool HasVaryingNames = llvm::any_of(Output.Files, [](const auto &File) {
    return File.second.varies() && llvm::is_contained(File.second.Hashes[Old],
                                                      OutputHistory::Unwritten);
  });
  std::vector<StringRef> Varying;
  size_t Equal = 0;
  for (const auto &[Name, History] : Output.Files) {
    if (History.varies())
      Varying.push_back(Name);
    else if (!History.countOddRuns())
      ++Equal;
    else if (!History.isNeverWritten(Old))
      return failChanged(
          "'" + Name + "'", History,
          History.isNeverWritten(New) ? "it did not write the file\n" : "");
    else if (!HasVaryingNames)
      return failChanged("'" + Name + "'", History, "only it wrote the file\n");
  }
  if (Varying.size() == 1)
    warnOfVariation("'" + Varying.front() + "'");
  else if (!Varying.empty())
    warnOfVariation(formatv("each of {0:N} files, such as '{1}',",
                            Varying.size(), Varying.front()));
  if (Equal)
    Result.Equal.push_back(Output.Files.contains(Output.Path)
                               ? Output.Path
                               : formatv("{0:N} file{1} in {2}", Equal,
                                         Equal == 1 ? "" : "s", Output.Path));
  return Error::success();
}

Expected<Verification> Verifier::run() {
  for (const auto &[Side, Adjective] :
       {std::pair(Sides.Old, Sides.OldAdjective),
        {Sides.New, Sides.NewAdjective}}) {
    Expected<StandIn> Made = StandIn::create(
        Runs, Side, {Sides.Asker, "would compare nothing", Adjective});
    if (!Made)
      return Made.takeError();
    StandIns.push_back(std::move(*Made));
  }
  Runs.Hooks.OnStep(formatv("verifying: {0} timed runs of each binary, in turn",
                            Options.Runs));
  Result.Equal = {Runs.Options.isServer() ? "the load's exit status"
                                          : "exit status"};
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
  for (const StreamOutput &Output : Streams)
    if (Error Err = compare(Output))
      return Err;
  for (const FileOutput &Output : Files)
    if (Error Err = compare(Output))
      return Err;
  return std::move(Result);
}

Expected<Verification> verify(Harness &Runs, const VerifiedSides &Sides,
                              const VerifyOptions &Options) {
  return Verifier(Runs, Sides, Options).run();
}

} // namespace zbrs
