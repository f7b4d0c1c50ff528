//===- Novelty.h - Measures how much new code sampling finds --------------===//
//
// The share of recently sampled branches that no earlier sample held estimates
// how much of the running code the profile still lacks. Training samples
// densely while that share is high, and sparsely once it is low. A new program
// phase raises the share from its first sample on.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_SOFTSAMPLE_NOVELTY_H
#define ZBRS_SOFTSAMPLE_NOVELTY_H

#include "zbrs/PerfData/Format.h"
#include "zbrs/PerfData/TaskEvent.h"

#include <array>
#include <atomic>
#include <chrono>
#include <optional>
#include <span>
#include <vector>

namespace zbrs {

/// Tracks the branches seen in a set of files, over one or more recordings.
class Novelty {
public:
  /// A file is known by its build id, or by its name if it has none.
  explicit Novelty(std::vector<MappedFile> Files) : Files(std::move(Files)) {}

  /// Tracks every file that has a build id.
  Novelty() = default;

  bool concerns(const MappedFile &Other) const;

  /// The shares of a sample's branches that are in the files, and that are new.
  struct Finding {
    double InFile = 0;
    double New = 0;
  };
  /// Marks \p Branches as seen. \p Code has the files' mappings. Thread-safe.
  Finding observe(std::span<const perf::BranchEntry> Branches,
                  std::span<const MapEvent> Code);

  /// Accounts for a sample that represents \p Spacing of program CPU time.
  void add(Finding Found, std::chrono::nanoseconds Spacing);
  /// The cap on the sampling period. With a longer one, a short program phase
  /// would be either missed or overweighted.
  std::chrono::nanoseconds longestPeriod() const { return Covered / 1000; }
  /// The overhead that is worth paying now, as a share of the program's time.
  double budget() const;

private:
  static constexpr unsigned HashBits = 25;

  std::optional<std::vector<MappedFile>> Files;
  /// A bit for each hash of a branch.
  std::vector<std::atomic<uint64_t>> Seen =
      std::vector<std::atomic<uint64_t>>((1 << HashBits) / 64);
  struct RunningMean {
    double Share;
    double RememberedTicks;
  };
  /// Moving averages of the share of new branches. The fast one detects a new
  /// phase; the slow one keeps the rate up through a large program's lulls.
  std::array<RunningMean, 2> Means{{{1, 64}, {0, 1000}}};
  uint64_t Ticks = 0;
  std::chrono::nanoseconds Covered{};
};

} // namespace zbrs

#endif // ZBRS_SOFTSAMPLE_NOVELTY_H
