//===- LookaheadSampler.h - Takes stacks by interpreting ahead ------------===//
//
// Ticks fall by time, so they land in slow code more often than it runs. Each
// look-ahead therefore covers a constant window of modelled time, in which slow
// code takes fewer branches, and is cut into as many stacks as that makes. One
// that ends early stands for the same time, and is repeated to fill its window.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_SOFTSAMPLE_LOOKAHEADSAMPLER_H
#define ZBRS_LIB_SOFTSAMPLE_LOOKAHEADSAMPLER_H

#include "Sampler.h"
#include "Schedule.h"
#include "TraceWriter.h"

#include "zbrs/Interpret/Interpreter.h"

#include "llvm/ADT/StringMap.h"

#include <random>

namespace zbrs {

/// Completes the registers \p R of a stopped thread.
x86::CpuState readCpu(Tracee Thread, const Registers &R);

class LookaheadSampler final : public Sampler {
public:
  LookaheadSampler(const SoftOptions &Options, TraceWriter &Log,
                   Schedule &Clock)
      : Options(Options), Log(Log), Clock(Clock) {}

  /// Foresees the branches of a stopped thread, and changes nothing in it.
  bool begin(Tracee Thread) override;
  void flush() override;
  std::optional<LookaheadSummary> summarize() const override;

private:
  void readRegions(const proc::MemoryMap &Map);
  uint64_t countCopies(const x86::Run &Outcome);

  const SoftOptions &Options;
  TraceWriter &Log;
  Schedule &Clock;
  x86::Interpreter Engine;
  std::vector<x86::Region> Regions;

  pid_t PendingTid = 0;
  std::span<const perf::BranchEntry> Pending;
  uint64_t PendingCopies = 0;
  std::minstd_rand Rounding{std::random_device()()};
  std::array<uint64_t, x86::NumEndCauses> Ends{};
  llvm::StringMap<uint64_t> Culprits;
};

} // namespace zbrs

#endif // ZBRS_LIB_SOFTSAMPLE_LOOKAHEADSAMPLER_H
