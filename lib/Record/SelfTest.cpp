//===- SelfTest.cpp - Holds a source against known branches ---------------===//

#include "zbrs/Record/SelfTest.h"

#include "KnownLoop.h"

#include "zbrs/Aggregate/Fold.h"
#include "zbrs/Collect/ProcFs.h"
#include "zbrs/Support/TempPath.h"

#include <unistd.h>

namespace zbrs {
namespace {

/// Counts of the recorded branches that have an end in the loop.
struct LoopTally {
  uint64_t All = 0;
  uint64_t Fitting = 0;
  uint64_t Fused = 0;
};

} // namespace

/// \p Start is the loop's offset in its file.
static void judge(const KnownLoop &Loop, uint64_t Start,
                  const CountedTrace &Counted, LoopTally &Tally) {
  const auto &[Key, Count] = Counted;
  uint64_t From = raw(Key.From) - Start, To = raw(Key.To) - Start;
  // Skylake may repeat its newest entry, which conversion leaves out.
  if ((From >= Loop.Size && To >= Loop.Size) ||
      Key.kind() == Trace::Kind::Repeated)
    return;
  Tally.All += Count.Taken;
  if (Key.kind() == Trace::Kind::AloneNotTaken) {
    Tally.Fitting += Loop.NeverTaken.startsAt(From) ? Count.Taken : 0;
    return;
  }
  for (auto [Index, Branch] : llvm::enumerate(Loop.Taken)) {
    const KnownBranch &Next = Loop.Taken[(Index + 1) % Loop.Taken.size()];
    bool IsLast =
        Key.RunEnd == FileOffset::Unknown || Key.RunEnd == FileOffset::Alone;
    if (Branch.startsAt(From) && Branch.To == To &&
        (IsLast || Next.startsAt(raw(Key.RunEnd) - Start))) {
      Tally.Fitting += Count.Taken;
      Tally.Fused += From == Branch.From ? 0 : Count.Taken;
    }
  }
}

static LoopTally tallyLoop(const KnownLoop &Loop,
                           const FoldedRecording &Folded) {
  LoopTally Tally;
  for (const proc::Mapping &Code : proc::readCodeMappings(::getpid()))
    if (Loop.Address - Code.start() < Code.Map.Size)
      for (const ObjectCounts &Object : Folded.Objects)
        if (Object.Path == Code.Map.File.Name)
          for (const CountedTrace &Counted : Object.Traces)
            judge(Loop, Loop.Address - Code.start() + raw(Code.Map.Offset),
                  Counted, Tally);
  return Tally;
}

static std::optional<double> expectSamples(const Plan &Planned,
                                           const SelfTestResult &Result) {
  if (Planned.Events.empty() ||
      traitsOf(Planned.Source).Yields != SourceTraits::Sample::Stack)
    return std::nullopt;
  const PlannedEvent &Event = Planned.Events.front();
  const perf_event_attr &Attr = Event.Attr;
  if (Attr.freq)
    return Result.CpuSeconds * double(Attr.sample_freq);
  if (Event.CountsTakenBranches)
    return double(Result.TakenBranches) / double(Attr.sample_period);
  if (Event.countsCycles())
    return Result.CpuSeconds * TypicalClockRate / double(Attr.sample_period);
  return std::nullopt;
}

/// \p InLoop is the share of the recorded branches that lie in the loop.
static std::vector<Diagnostic> findFaults(const SelfTestResult &Result,
                                          double InLoop) {
  constexpr double LeastFitting = 0.98, Tolerance = 2;
  std::string Distrust =
      "make no profile with this source here; choose another with " +
      Setting::Source;
  if (!Result.Samples)
    return {{"no sample was taken", Distrust}};
  std::vector<Diagnostic> Faults;
  if (double Ratio = double(Result.Samples) /
                     Result.ExpectedSamples.value_or(double(Result.Samples));
      Ratio < 1 / Tolerance || Ratio > Tolerance)
    Faults.push_back(
        {formatv("the rate is {0:F2} times what was asked for", Ratio),
         "stop other users of the PMU, and see that "
         "kernel.perf_event_max_sample_rate is not low"});
  if (Result.MeanDepth * Tolerance < Result.ExpectedDepth)
    Faults.push_back(
        {"the stacks are less than half as deep as the hardware says",
         Distrust});
  if (InLoop * Tolerance < 1)
    Faults.push_back({formatv("only {0:P1} of the recorded branches are in the "
                              "code that ran",
                              InLoop),
                      Distrust});
  else if (Result.Fitting < LeastFitting)
    Faults.push_back(
        {"the recorded branches are not those that were taken, or not in "
         "their order",
         Distrust});
  return Faults;
}

Expected<SelfTestResult> selfTest(RecordOptions Options,
                                  const RecordHooks &Hooks) {
  if (Options.Wanted.Source == SourceKind::Ip || Options.Wanted.EveryBranch)
    return failUsage("the self-test is of sources that sample branches",
                     "leave out " + Setting::Source + " and " +
                         Setting::EveryBranch);
  Expected<TempPath> Directory = TempPath::makeDirectory("zbrs-self-test");
  if (!Directory)
    return Directory.takeError();
  Options.Output = Directory->path() + "/perf.data";
  Plan Planned;
  std::chrono::nanoseconds Before = readReapedTime();
  Expected<RecordResult> Recorded = record(Options, {[&](const Plan &Chosen) {
                                             Planned = Chosen;
                                             Hooks.OnStart(Chosen);
                                           }});
  if (!Recorded)
    return Recorded.takeError();
  if (Recorded->ExitStatus)
    return fail(formatv("the self-test's program ended with status {0}",
                        Recorded->ExitStatus),
                "run the test again");
  Expected<FoldedRecording> Folded = foldRecording(Options.Output, {});
  if (!Folded)
    return locate("the self-test's recording", Folded.takeError());

  auto ShareOf = [](uint64_t Part, uint64_t Whole) {
    return double(Part) / double(std::max<uint64_t>(Whole, 1));
  };
  KnownLoop Loop = describeKnownLoop();
  LoopTally Tally = tallyLoop(Loop, *Folded);
  const Stats &Totals = Folded->Totals;
  uint64_t Entries = Totals.Entries - Totals.Kernel - Totals.WrongPath;
  SelfTestResult Result{
      .Samples = Totals.Samples,
      .CpuSeconds =
          std::chrono::duration<double>(readReapedTime() - Before).count(),
      .TakenBranches = KnownLoop::Rounds * Loop.Taken.size(),
      .MeanDepth = ShareOf(Entries, Totals.Samples),
      .ExpectedDepth = Planned.Depth,
      .Fitting = ShareOf(Tally.Fitting, Tally.All),
      .Fused = ShareOf(Tally.Fused, Tally.All),
      .Warnings = std::move(Recorded->Warnings)};
  Result.ExpectedSamples = expectSamples(Planned, Result);
  Result.Faults = findFaults(Result, ShareOf(Tally.All, Entries));
  return Result;
}

} // namespace zbrs
