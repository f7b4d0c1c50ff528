//===- ProcessImage.h - What a sampled process has mapped -----------------===//
//
// Nothing reports an exec or a new mapping, so they are looked for before each
// tick, while the thread still runs. A list of mappings is read again soon if
// there is a sign of change, and rarely otherwise. Either way a long list is
// read less often, so that it costs no more than a short one.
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
    /// The code of the file that is being trained.
    std::vector<MapEvent> Trained;
  };

  /// \p Training may be null.
  ProcessImage(pid_t Pid, StackWriter &Out, const Novelty *Training)
      : Pid(Pid), Out(Out), Training(Training) {}
  ProcessImage(const ProcessImage &) = delete;
  ~ProcessImage();

  /// Writes the records that a stack of \p Thread needs before it. Any thread
  /// may call this.
  std::shared_ptr<const Snapshot> prepare(const RunningThread &Thread);

  /// A look-ahead has met what the last snapshot does not explain.
  void doubt() { IsDoubted = true; }

private:
  void refresh(perf::TaskId Task);
  lookahead::Region describe(const proc::Area &Each) const;

  uint32_t Pid;
  StackWriter &Out;
  const Novelty *Training;
  std::atomic<bool> IsDoubted = false;

  std::mutex Lock; ///< Guards what follows.
  std::shared_ptr<const Snapshot> Current;
  proc::TaskStat Stat; ///< As of Current.
  Time ReadAt{};
  Time ReadCost{};
  proc::MemoryMap Map;
  KnownMappings Written;
  std::map<uint64_t, BuildId> IdByInode;
  /// Differs for every exec of every process.
  uint64_t Serial = 0;
  std::set<pid_t> NamedThreads;
};

} // namespace zbrs

#endif // ZBRS_LIB_SOFTSAMPLE_PROCESSIMAGE_H
