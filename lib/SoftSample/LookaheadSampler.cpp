//===- LookaheadSampler.cpp - Takes stacks by interpreting ahead ----------===//

#include "LookaheadSampler.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

namespace zbrs {

using lookahead::EndCause;

/// Rounds \p Number up or down at random, so that the result is unbiased.
uint64_t LookaheadSampler::roundAtRandom(double Number) {
  return uint64_t(Number + std::uniform_real_distribution()(Rounding));
}

/// Returns how many copies of \p Ahead would fill the look-ahead window:
/// less than one if it has gone on for several.
double LookaheadSampler::countWindows(const lookahead::Run &Ahead) const {
  constexpr double MaxCopies = 1000;
  // After Spinning or Changed, other threads decide what runs next.
  bool MayRepeat =
      Ahead.Cause != EndCause::Spinning && Ahead.Cause != EndCause::Changed;
  if (!Options.Window || Ahead.Branches.empty() ||
      (Ahead.Time >= Options.Window && Options.MaxWindows == 1))
    return 1;
  return std::min(double(Options.Window) / double(Ahead.Time),
                  MayRepeat ? MaxCopies : 1);
}

TickResult LookaheadSampler::tick(const RunningThread &Thread, Time Spacing,
                                  ProcessImage &Image, ThreadStopper &Stopper) {
  if (auto Last = std::exchange(Mapped, Image.prepare(Thread)); Last != Mapped)
    Memory = ProcessMemory(Thread.Tid, /*MayWrite=*/false);
  if (!Memory.isReadable()) {
    if (errno == EACCES && !proc::readStat(Thread.Tid).IsEnding)
      Out.warnOfUnrecorded(Thread.Stat.Name);
    Mapped.reset();
    return {};
  }
  lookahead::Process Target{Thread.Tid, Mapped->Regions,
                            Thread.Stat.Threads > 1, Memory.descriptor()};
  lookahead::RunLimits Limits;
  if (Options.Window)
    Limits.Time = Options.Window;
  else
    Limits.Branches = Options.Depth;
  if (Options.CacheSize)
    Limits.CacheSize = *Options.CacheSize / Instances;
  unsigned Windows = 1;
  size_t Observed = 0;
  auto FindsNewBranches = [&](std::span<const perf::BranchEntry> Latest) {
    constexpr double LeastNew = 0.05;
    if (Windows++ == Options.MaxWindows)
      return false;
    Observed += Latest.size();
    return Options.Seen->observe(Latest, Mapped->Tracked).New >= LeastNew;
  };
  if (Options.MaxWindows > 1)
    Limits.MayGoOn = FindsNewBranches;

  ThreadPlace Place = ThreadPlace::Unsuitable;
  lookahead::Run Ahead{};
  TickResult Result{Stopper.stop(Thread.Tid, [&] {
    host::CpuState Cpu;
    Place = readThread(Tracee(Thread.Tid), Memory, Cpu);
    if (Place == ThreadPlace::UserCode)
      Ahead = Engine.run(Target, Cpu, Limits);
  })};
  if (Place == ThreadPlace::ForeignCode)
    Out.warnOfUnrecorded(Thread.Stat.Name);
  if (Place != ThreadPlace::UserCode)
    return Result;

  uint64_t Copies = 1, Weight = 1;
  if (Options.WeightUnit)
    Weight = roundAtRandom(countWindows(Ahead) *
                           (1.0 * Spacing / *Options.WeightUnit));
  else
    Copies = roundAtRandom(countWindows(Ahead) * Thread.Periods);
  Novelty::Finding Found{};
  if (Options.Seen)
    Found = Options.Seen->observe(
        Ahead.Branches.subspan(std::min(Observed, Ahead.Branches.size())),
        Mapped->Tracked);
  Out.addStacks({uint32_t(Thread.Pid), uint32_t(Thread.Tid)}, Mapped->Program,
                Ahead.Branches, Options.Depth, Copies, Weight);
  if (Ahead.Cause == EndCause::Inaccessible ||
      Ahead.Cause == EndCause::Changed) {
    Image.doubt();
    Mapped.reset();
  }
  return {Result.Pause,
          Ahead.Cause,
          Ahead.Culprit,
          Copies * llvm::divideCeil(Ahead.Branches.size(), Options.Depth),
          Copies * Ahead.Branches.size(),
          Found};
}

void TickTally::add(const TickResult &Tick) {
  if (Tick.Pause)
    ++Pauses[std::chrono::ceil<std::chrono::microseconds>(*Tick.Pause)];
  if (Tick.End)
    ++Ends[unsigned(*Tick.End)];
  if (!Tick.Culprit.empty())
    ++Culprits[Tick.Culprit];
}

static StringRef describeEnd(EndCause Cause) {
  switch (Cause) {
  case EndCause::Limit:
    return "complete";
  case EndCause::SystemCall:
    return "system call";
  case EndCause::UnknownBranch:
    return "unknown branch";
  case EndCause::UnknownAddress:
    return "unknown address";
  case EndCause::Unsupported:
    return "unsupported instruction";
  case EndCause::Inaccessible:
    return "inaccessible memory";
  case EndCause::Spinning:
    return "spinning";
  case EndCause::Changed:
    return "changed memory";
  }
  llvm_unreachable("every cause has a name");
}

LookaheadSummary TickTally::summarize() const {
  LookaheadSummary Summary;
  for (unsigned Cause = 0; Cause < Ends.size(); ++Cause)
    if (Ends[Cause])
      Summary.Ends.emplace_back(describeEnd(EndCause(Cause)), Ends[Cause]);
  for (const auto &Culprit : Culprits)
    Summary.Unmodelled.emplace_back(Culprit.first(), Culprit.second);
  for (LookaheadSummary::Tally *Counts : {&Summary.Ends, &Summary.Unmodelled})
    llvm::sort(*Counts, [](const auto &A, const auto &B) {
      return std::tie(B.second, A.first) < std::tie(A.second, B.first);
    });

  uint64_t All = 0, Longer = 0;
  for (auto [Pause, Count] : Pauses)
    All += Count;
  for (auto [Pause, Count] : llvm::reverse(Pauses)) {
    Summary.LongestPause = std::max(Summary.LongestPause, Pause);
    if (2 * Longer < All)
      Summary.MedianPause = Pause;
    Longer += Count;
  }
  return Summary;
}

} // namespace zbrs
