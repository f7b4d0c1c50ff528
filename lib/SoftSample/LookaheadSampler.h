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

#include "HostThread.h"
#include "ProcessImage.h"
#include "ThreadStopper.h"

#include "llvm/ADT/StringMap.h"

namespace zbrs {

struct TickResult {
  std::optional<Time> Pause; ///< Nothing if the thread did not stop.
  std::optional<lookahead::EndCause> End;
  StringRef Culprit;
  uint64_t Stacks = 0;
  uint64_t Branches = 0;
  Novelty::Finding Found{};
};

/// Each tracer thread needs its own.
class LookaheadSampler {
public:
  LookaheadSampler(const SoftOptions &Options, StackWriter &Out)
      : Options(Options), Out(Out) {}

  /// Foresees the branches of \p Thread, and changes nothing in it. The tick
  /// stands for \p Spacing of the thread's CPU time.
  TickResult tick(const RunningThread &Thread, Time Spacing,
                  ProcessImage &Image, ThreadStopper &Stopper);

private:
  uint64_t roundAtRandom(double Number);
  double countWindows(const lookahead::Run &Ahead) const;

  const SoftOptions &Options;
  StackWriter &Out;
  host::Interpreter Engine;
  /// Those of the last tick.
  std::shared_ptr<const ProcessImage::Snapshot> Mapped;
  ProcessMemory Memory;
  std::minstd_rand Rounding{std::random_device()()};
};

class TickTally {
public:
  void add(const TickResult &Tick);
  LookaheadSummary summarize() const;

private:
  std::array<uint64_t, lookahead::NumEndCauses> Ends{};
  llvm::StringMap<uint64_t> Culprits;
  std::map<std::chrono::microseconds, uint64_t> Pauses;
};

} // namespace zbrs

#endif // ZBRS_LIB_SOFTSAMPLE_LOOKAHEADSAMPLER_H
