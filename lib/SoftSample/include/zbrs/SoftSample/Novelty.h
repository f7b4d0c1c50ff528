//===- Novelty.h - What sampling is still learning of a file --------------===//
//
// The share of a file's branches in the last ticks that no earlier tick took
// is what the profile lacks of the code that runs now. Training samples densely
// while that share is high, and sparsely once it is low. A new phase shows in
// its first tick.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_SOFTSAMPLE_NOVELTY_H
#define ZBRS_SOFTSAMPLE_NOVELTY_H

#include "zbrs/PerfData/Format.h"
#include "zbrs/PerfData/TaskEvent.h"

#include <array>
#include <atomic>
#include <chrono>
#include <span>
#include <vector>

namespace zbrs {

/// One may serve several recordings in turn.
class Novelty {
public:
  /// A file is known by its build id, or by its name if it has none.
  explicit Novelty(std::vector<MappedFile> Files) : Files(std::move(Files)) {}

  bool concerns(const MappedFile &Other) const {
    return indexOf(Other) < Files.size();
  }

  /// Shares of all the branches of a tick.
  struct Finding {
    double InFile = 0;
    double New = 0;
  };
  /// \p Code is where the files are mapped. Many threads may call this at once.
  Finding observe(std::span<const perf::BranchEntry> Branches,
                  std::span<const MapEvent> Code);

  /// The tick stands for \p Spacing of the program's CPU time.
  void add(Finding Found, std::chrono::nanoseconds Spacing);
  /// No tick should stand for more, or a short phase would be missed or
  /// outweigh a long one.
  std::chrono::nanoseconds longestPeriod() const { return Covered / 1000; }
  /// The overhead that is worth paying now, as a share of the program's time.
  double budget() const;

private:
  static constexpr unsigned HashBits = 25;

  size_t indexOf(const MappedFile &Other) const;

  std::vector<MappedFile> Files;
  /// A bit for each hash of a branch.
  std::vector<std::atomic<uint64_t>> Seen =
      std::vector<std::atomic<uint64_t>>((1 << HashBits) / 64);
  struct RunningMean {
    double Share;
    double RememberedTicks;
  };
  /// The first notices a phase. The second bridges the lulls of a large
  /// program.
  std::array<RunningMean, 2> Means{{{1, 64}, {0, 1000}}};
  uint64_t Ticks = 0;
  std::chrono::nanoseconds Covered{};
};

} // namespace zbrs

#endif // ZBRS_SOFTSAMPLE_NOVELTY_H
