//===- LookaheadSampler.h - Takes stacks by interpreting ahead ------------===//
//
// A tick stops one thread to sample it. Ticks are timed, so they over-represent
// slow code. To cancel that, each look-ahead covers a fixed window of modelled
// time, in which slow code takes fewer branches, and is then cut into stacks. A
// look-ahead that ends early is repeated to fill its window.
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
  std::optional<Time> Pause; ///< How long the thread was stopped, if at all.
  std::optional<lookahead::EndCause> End;
  StringRef Culprit;
  uint64_t Stacks = 0;
  uint64_t Branches = 0;
  Novelty::Finding Found{};
};

/// Samples threads by look-ahead. Each tracer thread needs its own instance.
class LookaheadSampler {
public:
  /// \p Instances is how many of them share SoftOptions::CacheSize.
  LookaheadSampler(const SoftOptions &Options, StackWriter &Out,
                   const std::atomic<size_t> &Instances)
      : Options(Options), Out(Out), Instances(Instances) {}

  /// Stops \p Thread and records the branches it is about to take, without
  /// changing its state. The sample represents \p Spacing of its CPU time.
  TickResult tick(const RunningThread &Thread, Time Spacing,
                  ProcessImage &Image, ThreadStopper &Stopper);

private:
  uint64_t roundAtRandom(double Number);
  double countWindows(const lookahead::Run &Ahead) const;

  const SoftOptions &Options;
  StackWriter &Out;
  const std::atomic<size_t> &Instances;
  host::Interpreter Engine;
  /// The mappings and memory of the process that was sampled last.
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
