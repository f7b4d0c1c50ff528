//===- ScriptLine.h - The parts of a line of 'perf script' ----------------===//
//
// The text does not say which fields were chosen. Those before the branches are
// told apart by their shapes and by the widths to which perf pads them:
//
//   COMM PID/TID [CPU] TIME: PERIOD EVENT: IP SYMBOL (FILE) BRANCH...
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_PERFDATA_SCRIPTLINE_H
#define ZBRS_LIB_PERFDATA_SCRIPTLINE_H

#include "zbrs/PerfData/BranchText.h"
#include "zbrs/PerfData/TaskEvent.h"

#include <vector>

namespace zbrs {

/// What precedes the branches of a sample.
struct SampleHead {
  std::optional<uint32_t> Task; ///< A process, or a thread.
  /// perf's default fields give a name and a thread, and not its process.
  bool MayBeThread = false;
  bool HasTime = false;
  std::optional<RuntimeAddress> Ip;
  StringRef Event;

  bool empty() const { return !Task && !HasTime && !Ip && Event.empty(); }
};

/// Splits \p Line before its first branch.
std::pair<StringRef, StringRef> splitAtBranches(StringRef Line);

SampleHead parseSampleHead(StringRef Text);

/// Adds the branches that \p Text starts with. Fails on a malformed one.
Error parseBranches(StringRef Text, std::vector<SpelledBranch> &Branches);

/// A line about a mapping or a task.
struct TaskLine {
  uint32_t Pid = 0;
  uint32_t Tid = 0;
  /// Nothing for a new name, and for a mapping that is not of user code.
  std::optional<decltype(TaskEvent::Change)> Change;
};

// These take what follows "PERF_RECORD_MMAP", "PERF_RECORD_COMM" and so on, and
// return nothing if it is malformed.
std::optional<TaskLine> parseMappingLine(StringRef Text);
std::optional<TaskLine> parseCommLine(StringRef Text);
std::optional<TaskLine> parseForkLine(StringRef Text);
std::optional<TaskLine> parseExitLine(StringRef Text);

// The dump that -D prints has a line for each sample, and one for each branch.
std::optional<SampleHead> parseDumpedSample(StringRef Text);
std::optional<perf::BranchEntry> parseDumpedBranch(StringRef Line);

} // namespace zbrs

#endif // ZBRS_LIB_PERFDATA_SCRIPTLINE_H
