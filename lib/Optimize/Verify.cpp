//===- Verify.cpp - Compares the new binary with the original -------------===//

#include "Verify.h"

#include "Counters.h"
#include "StandIn.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/xxhash.h"

#include <array>
#include <cstdio>

namespace zbrs {
namespace {

enum Variant : uint8_t { Original, Optimised };

/// What the runs wrote to one of their outputs.
struct Stream {
  StringRef Name;
  std::string Path;
  std::array<std::vector<uint64_t>, 2> Hashes{}; ///< By variant, then run.

  std::string firstRunPath() const { return Path + ".first"; }
  std::string oddRunPath() const { return Path + ".odd"; }
};

class Verifier {
public:
  explicit Verifier(const Job &Ctx)
      : Ctx(Ctx), Options(Ctx.Options),
        Runner(Ctx, referTo(Setting::Verify), "would compare nothing"),
        Streams{{{"standard output", Ctx.scratchFile("stdout")},
                 {"standard error", Ctx.scratchFile("stderr")}}} {}

  Error check() const { return Runner.check(); }
  Expected<Verification> run();

private:
  Expected<ProcessEnd> launch(Variant Which, ProcessCounters *Counters);
  Expected<ProcessEnd> runOnce(Variant Which,
                               ProcessCounters *Counters = nullptr);
  Error warmUpAndCount();
  Error time();
  Error compare(const Stream &Output);

  const Job &Ctx;
  const OptimizeOptions &Options;
  StandIn Runner;
  std::array<Stream, 2> Streams;
  std::vector<CounterGroup> Events;
  double SlowestOriginal = 0; ///< In seconds.
  Verification Result{};
};

} // namespace

Error checkCanVerify(const Job &Ctx) { return Verifier(Ctx).check(); }

Expected<ProcessEnd> Verifier::launch(Variant Which,
                                      ProcessCounters *Counters) {
  ProcessSetup Setup{.Stdout = Streams[0].Path, .Stderr = Streams[1].Path};
  if (SlowestOriginal > 0)
    Setup.IsOverdue = [&](double Seconds) {
      return Seconds > 10 * SlowestOriginal + 5;
    };
  if (Counters)
    Setup.OnHeld = [&](pid_t Pid) { Counters->attach(Events, Pid); };
  if (Which == Optimised)
    return Runner.run(Ctx.Candidate, "optimised", Setup);
  Expected<ProcessEnd> End = Runner.run(Options.Binary, "original", Setup);
  if (End)
    SlowestOriginal = std::max(SlowestOriginal, End->Seconds);
  return End;
}

Expected<ProcessEnd> Verifier::runOnce(Variant Which,
                                       ProcessCounters *Counters) {
  Expected<ProcessEnd> End = launch(Which, Counters);
  if (!End)
    return End;
  if (End->failed()) {
    std::string Said = quoteLastLines(Streams[1].Path);
    if (!Said.empty())
      Said = "its last words were:\n" + Said;
    if (Which == Original)
      return fail("with the original binary, the workload " + End->describe(),
                  Said + Setting::Verify +
                      " needs a command that succeeds every time");
    // A workload that cannot be repeated is not the new binary's fault.
    if (Error Err = runOnce(Original).takeError())
      return Err;
    return fail("with the optimised binary, the workload " + End->describe(),
                Said + "it succeeds with the original; try other flags with " +
                    Setting::BoltArg);
  }
  for (Stream &Output : Streams) {
    auto File = llvm::MemoryBuffer::getFile(Output.Path);
    if (!File)
      return failErrno(File.getError().value(),
                       "cannot read the workload's " + Output.Name);
    uint64_t Hash = llvm::xxh3_64bits((*File)->getBuffer());
    Output.Hashes[Which].push_back(Hash);
    if (Which == Original && Output.Hashes[Original].size() == 1)
      ::rename(Output.Path.c_str(), Output.firstRunPath().c_str());
    else if (Which == Optimised && Hash != Output.Hashes[Original].front())
      ::rename(Output.Path.c_str(), Output.oddRunPath().c_str());
  }
  return End;
}

/// Counting can slow a virtual machine down, so these runs are not timed.
Error Verifier::warmUpAndCount() {
  for (Variant Which : {Original, Optimised})
    if (Error Err = runOnce(Which).takeError())
      return Err;
  Expected<Machine> Host = probeMachine(Options.Sysroot);
  if (!Host)
    return Host.takeError();
  Events = planFrontEndCounters(*Host);
  if (Events.empty())
    return Error::success();

  std::array<ProcessCounters::Counts, 2> Counts;
  int Refusal = 0;
  for (Variant Which : {Original, Optimised}) {
    ProcessCounters Counters;
    if (Error Err = runOnce(Which, &Counters).takeError())
      return Err;
    Counts[Which] = Counters.read();
    Refusal = Counters.refusal();
  }
  for (const auto &[Name, Before] : Counts[Original])
    if (Counts[Optimised].contains(Name))
      Result.Counters.push_back({Name, Before, Counts[Optimised][Name]});
  if (Refusal)
    Ctx.Hooks.OnWarning(
        {"front-end counters are left out: " + llvm::sys::StrError(Refusal),
         "'" + Setting::MachineCheck + "' says what this machine allows"});
  return Error::success();
}

Error Verifier::time() {
  std::vector<TimedPair> Elapsed, Cpu;
  for (uint64_t Pair = 0; Pair < Options.VerifyRuns; ++Pair) {
    // Each goes first in turn, so that a drift favours neither.
    std::array<ProcessEnd, 2> Ends;
    for (Variant Which : {Variant(Pair % 2), Variant(1 - Pair % 2)})
      if (Error Err = runOnce(Which).moveInto(Ends[Which]))
        return Err;
    Elapsed.push_back({Ends[Original].Seconds, Ends[Optimised].Seconds});
    Cpu.push_back({Ends[Original].CpuSeconds, Ends[Optimised].CpuSeconds});
  }
  Result.Elapsed = estimateSpeedup(Elapsed);
  Result.Cpu = estimateSpeedup(Cpu);
  // The original runs first and last, so it sees any change of the date.
  return Options.VerifyRuns % 2 ? runOnce(Original).takeError()
                                : Error::success();
}

static std::string quoteFirstDifference(const Stream &Output) {
  auto First = llvm::MemoryBuffer::getFile(Output.firstRunPath());
  auto Odd = llvm::MemoryBuffer::getFile(Output.oddRunPath());
  if (!First || !Odd)
    return "";
  StringRef Was = (*First)->getBuffer(), Is = (*Odd)->getBuffer();
  StringRef Common =
      Was.take_front(std::ranges::mismatch(Was, Is).in1 - Was.begin());
  size_t LineStart = Common.rfind('\n') + 1;
  auto Quote = [&](StringRef Text) {
    constexpr size_t Width = 100;
    std::string Quoted;
    llvm::raw_string_ostream(Quoted).write_escaped(
        Text.substr(LineStart, Width).split('\n').first);
    return Quoted;
  };
  return formatv("line {0} was \"{1}\", and is \"{2}\"\n",
                 Common.count('\n') + 1, Quote(Was), Quote(Is));
}

Error Verifier::compare(const Stream &Output) {
  const auto &[Before, After] = Output.Hashes;
  if (!llvm::all_equal(Before)) {
    Ctx.Hooks.OnWarning(
        {formatv("the workload's {0} varies from run to run with the original "
                 "binary too, so it was not compared",
                 Output.Name),
         "for a full check, leave times, pids and random values out of it"});
    return Error::success();
  }
  if (size_t Odd = After.size() - llvm::count(After, Before.front()))
    return fail(
        formatv("the optimised binary changed the workload's {0} in "
                "{1} of {2} runs; the original gave the same in all {3}",
                Output.Name, Odd, After.size(), Before.size()),
        quoteFirstDifference(Output) +
            "unless the program prints its own addresses or size, this is a "
            "fault; try other flags with " +
            Setting::BoltArg);
  Result.Equal.push_back(Output.Name);
  return Error::success();
}

Expected<Verification> Verifier::run() {
  Ctx.Hooks.OnStep(formatv("verifying: {0} timed runs of each binary, in turn",
                           Options.VerifyRuns));
  Result.Equal = {"exit status"};
  if (Error Err = warmUpAndCount())
    return Err;
  if (Error Err = time())
    return Err;
  for (const Stream &Output : Streams)
    if (Error Err = compare(Output))
      return Err;
  return std::move(Result);
}

Expected<Verification> verify(const Job &Ctx) { return Verifier(Ctx).run(); }

} // namespace zbrs
