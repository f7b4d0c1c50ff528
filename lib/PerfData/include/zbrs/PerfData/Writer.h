//===- Writer.h - Writes perf.data ----------------------------------------===//
//
// The header goes out first, with a data size of zero, and is rewritten last.
// So the file of a recorder that was killed can be read up to its last round.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_PERFDATA_WRITER_H
#define ZBRS_PERFDATA_WRITER_H

#include "zbrs/PerfData/Format.h"
#include "zbrs/PerfData/TaskEvent.h"
#include "zbrs/Support/FileDescriptor.h"
#include "zbrs/Support/LLVM.h"

#include <set>
#include <span>
#include <vector>

namespace zbrs::perf {

struct EventDescription {
  std::string Name;
  perf_event_attr Attr;
  std::vector<uint64_t> Ids;
};

/// What the feature sections say about a recording.
struct Metadata {
  std::string OsRelease;
  std::string Arch;
  std::vector<std::string> CommandLine;
  std::vector<std::pair<std::string, std::string>> Notes;
};

struct TaskId {
  uint32_t Pid;
  uint32_t Tid;
};

/// Whom a record is about, and when.
struct Stamp {
  TaskId Task;
  uint64_t Time;
};

/// Records are held in memory until their round ends. Those that the writer
/// encodes belong to the first event.
class Writer {
public:
  /// \p File must be empty and seekable. \p Name is for error messages.
  Writer(FileDescriptor File, std::string Name,
         std::vector<EventDescription> Events);

  /// Adds whole records, as the kernel puts them in a ring.
  void addRecords(Bytes Records);
  /// The first event must sample exactly these fields.
  static constexpr uint64_t StackSampleType = PERF_SAMPLE_IP | PERF_SAMPLE_TID |
                                              PERF_SAMPLE_TIME |
                                              PERF_SAMPLE_BRANCH_STACK;
  void addSample(Stamp At, RuntimeAddress Ip,
                 std::span<const BranchEntry> NewestFirst);
  void addMapping(Stamp At, const MapEvent &Map, uint32_t Protection,
                  uint32_t Flags);
  void addComm(Stamp At, StringRef Comm, bool IsExec);
  void addFork(Stamp At, TaskId Parent);
  void addExit(Stamp At, TaskId Parent);

  /// Writes out what is held. No later record may be older than those of the
  /// round before this one.
  Error finishRound();
  Error finish(const Metadata &About);

  /// The bytes written or held so far.
  uint64_t size() const { return Written + Held.size(); }
  uint64_t heldSize() const { return Held.size(); }

private:
  size_t beginRecord(uint32_t Type, uint16_t Misc);
  void endRecord(size_t Start);
  void addTrailer(Stamp At);
  void addTaskRecord(uint32_t Type, Stamp At, TaskId Parent);
  Error flush();
  Error cannotWrite(int Code) const;

  FileDescriptor File;
  std::string Name;
  std::vector<EventDescription> Events;
  FileHeader Header{};
  std::set<std::pair<std::string, BuildId>> BuildIds;
  std::string Held;
  uint64_t Written = 0;
};

} // namespace zbrs::perf

#endif // ZBRS_PERFDATA_WRITER_H
