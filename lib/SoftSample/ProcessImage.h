//===- ProcessImage.h - What a sampled process has mapped -----------------===//
//
// No event reports an exec or a new mapping, so both are polled for before each
// sample, while the thread still runs. The mappings are reread soon after a
// sign of change, and rarely otherwise. Both intervals scale with the cost of
// the last read, so a process with many mappings has no higher overhead.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_SOFTSAMPLE_PROCESSIMAGE_H
#define ZBRS_LIB_SOFTSAMPLE_PROCESSIMAGE_H

#include "RunningThreads.h"
#include "StackWriter.h"

#include "zbrs/Collect/KnownMappings.h"
#include "zbrs/Interpret/Run.h"

#include <atomic>

namespace zbrs {

class ProcessImage {
public:
  struct Snapshot {
    std::string Program;
    std::vector<lookahead::Region> Regions;
    /// The executable mappings of the files that Seen is concerned with.
    std::vector<MapEvent> Tracked;
  };

  ProcessImage(pid_t Pid, StackWriter &Out, const Novelty *Seen)
      : Pid(Pid), Out(Out), Seen(Seen) {}
  ProcessImage(const ProcessImage &) = delete;
  ~ProcessImage();

  /// Returns the mappings, after writing any COMM and MMAP records that must
  /// precede a sample of \p Thread. Thread-safe.
  std::shared_ptr<const Snapshot> prepare(const RunningThread &Thread);

  /// Requests an early reread, after a look-ahead found the snapshot outdated.
  void doubt() { IsDoubted = true; }

private:
  void refresh(perf::TaskId Task);
  lookahead::Region describe(const proc::Area &Each) const;

  uint32_t Pid;
  StackWriter &Out;
  const Novelty *Seen;
  std::atomic<bool> IsDoubted = false;

  std::mutex Lock; ///< Guards what follows.
  std::shared_ptr<const Snapshot> Current;
  proc::TaskStat Stat; ///< The thread's stat when Current was last checked.
  Time ReadAt{};
  Time ReadCost{};
  proc::MemoryMap Map;
  KnownMappings Written;
  std::map<uint64_t, BuildId> IdByInode;
  /// A number that is unique to this process and its current exec.
  uint64_t Serial = 0;
  std::set<pid_t> NamedThreads;
};

} // namespace zbrs

#endif // ZBRS_LIB_SOFTSAMPLE_PROCESSIMAGE_H
