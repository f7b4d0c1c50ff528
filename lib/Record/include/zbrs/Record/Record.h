//===- Record.h - Makes a recording ---------------------------------------===//

#ifndef ZBRS_RECORD_RECORD_H
#define ZBRS_RECORD_RECORD_H

#include "zbrs/Collect/Monitor.h"
#include "zbrs/Collect/Target.h"
#include "zbrs/Collect/TaskLengths.h"
#include "zbrs/Collect/Workload.h"
#include "zbrs/Pmu/Planner.h"
#include "zbrs/SoftSample/SoftSample.h"

namespace zbrs {

/// In a continuous recording, one count stands for about this many taken
/// branches, whatever the source and the rate. So hosts and builds add up by
/// the work that they did.
constexpr uint64_t BranchesPerCount = 64;

struct RecordOptions {
  Request Wanted;
  std::string Sysroot = "/";
  bool SkipLoader = false;
  /// As in SoftOptions.
  std::optional<uint64_t> Overhead;
  std::optional<uint64_t> Window;
  bool AllowsShortTransfers = false;
  /// If set, the recording is a training, unless it is continuous.
  Novelty *Seen = nullptr;
  /// As in CollectorOptions.
  TaskLengths *Lengths = nullptr;

  Target Targets;
  /// With another target, this is optional and only says how long to record.
  std::vector<std::string> Command;
  /// If set, the file that takes both output streams of Command.
  std::string CommandLog;
  std::optional<std::chrono::milliseconds> Duration;

  std::string Output = "perf.data";
  bool Compress = false;
  uint64_t MaxSize = UINT64_MAX;
  std::optional<size_t> RingPages;
  /// The recorder's own command line, to be kept in the file.
  std::vector<std::string> Invocation;

  /// A running process that gets no load from Command has real work to do.
  bool mayBeDense() const {
    return Seen && !Wanted.IsContinuous &&
           (Targets.Pids.empty() || !Command.empty());
  }
  uint64_t overhead() const {
    if (Wanted.IsContinuous)
      return Overhead.value_or(SoftOptions::ContinuousOverhead);
    if (mayBeDense())
      return Overhead.value_or(SoftOptions::TrainingOverhead);
    return Overhead.value_or(Targets.Pids.empty()
                                 ? SoftOptions::DefaultOverhead
                                 : SoftOptions::DefaultAttachedOverhead);
  }
};

struct RecordResult {
  enum class Ending { Natural, Duration, MaxSize };

  SourceKind Source{};
  Ending Cause = Ending::Natural;
  uint64_t Samples = 0;
  /// Only the soft and step sources count these.
  std::optional<uint64_t> Branches;
  std::optional<LookaheadSummary> Lookaheads;
  uint64_t FileSize = 0;
  bool IsPipe = false;
  /// The program to convert the recording for; empty if none was sampled.
  std::string Program;
  std::vector<Diagnostic> Warnings;

  int ExitStatus = 0; ///< The command's, as a shell would give it.
  int Signal = 0;     ///< The one that killed the command, or 0.
};

/// Each of these may be empty.
struct RecordHooks {
  std::function<void(const Plan &)> OnStart;
  Monitor::Listener OnStatus;
  /// The output is complete and closed, but the command may still be running.
  std::function<void(const RecordResult &)> OnFinish;
  perf::MappingListener OnMapping;
  /// Is asked at least once a second.
  std::function<bool()> ShouldEnd;
};

/// Fails if the soft source could record no command.
Error checkSoftSource();
/// Fails if no source could record the branches of a command.
Error checkCanRecordBranches(StringRef Sysroot);

/// Fails if record() would refuse \p Options on this machine.
Expected<Plan> planRecord(const RecordOptions &Options);

/// Returns when the command, if any, has ended: a limit or a failed write ends
/// only the recording. If the recording cannot begin, no file is changed.
Expected<RecordResult> record(const RecordOptions &Options,
                              const RecordHooks &Hooks = {});

/// Calls \p Record, which is to record to the given path, while another thread
/// calls \p Read with the other end of that pipe.
Error recordThroughPipe(llvm::function_ref<void(const std::string &)> Record,
                        llvm::function_ref<void(const FileDescriptor &)> Read);

} // namespace zbrs

#endif // ZBRS_RECORD_RECORD_H
