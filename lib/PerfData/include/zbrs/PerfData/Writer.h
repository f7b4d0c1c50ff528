//===- Writer.h - Writes perf.data ----------------------------------------===//
//
// The header goes out first, with a data size of zero, and is rewritten last.
// So the file of a recorder that was killed can be read up to its last round.
// A pipe cannot be rewritten, so there the features come first, as records.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_PERFDATA_WRITER_H
#define ZBRS_PERFDATA_WRITER_H

#include "zbrs/PerfData/Format.h"
#include "zbrs/PerfData/TaskEvent.h"
#include "zbrs/Support/FileDescriptor.h"
#include "zbrs/Support/LLVM.h"

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <span>
#include <vector>

namespace zbrs::perf {

struct EventDescription {
  std::string Name;
  perf_event_attr Attr;
  std::vector<uint64_t> Ids;
};

struct PmuDescription {
  std::string Name;
  uint32_t Type;
  std::map<std::string, std::string> Capabilities;
};

/// What the feature sections say about a recording.
struct Metadata {
  std::string OsRelease;
  std::string Arch;
  std::vector<std::string> CommandLine;
  std::vector<std::pair<std::string, std::string>> Notes;
  std::string CpuId; ///< As perf spells it, such as "AuthenticAMD,25,1,1".
  std::vector<PmuDescription> Pmus;
  uint32_t ConfiguredCpus = 0;
  uint32_t OnlineCpus = 0;
};

/// Is told of code with a build id that the task \p Tid has mapped.
using MappingListener = std::function<void(pid_t Tid, const MapEvent &)>;

struct WriterOptions {
  bool IsPipe = false;
  bool Compress = false;
  /// The first record that would take the output past this many bytes is
  /// dropped, and so are all that follow.
  uint64_t MaxSize = UINT64_MAX;
  MappingListener OnMapping{};
};

class Compressor;

struct TaskId {
  uint32_t Pid;
  uint32_t Tid;
};

/// The task that a record is about, and when.
struct Stamp {
  TaskId Task;
  uint64_t Time;
};

/// Records are held in memory until their round ends. Those that the writer
/// encodes belong to the first event.
class Writer {
public:
  /// \p File must be a pipe, or empty and seekable. \p Name is for errors.
  Writer(FileDescriptor File, std::string Name,
         std::vector<EventDescription> Events, const Metadata &About = {},
         WriterOptions Options = {});
  Writer(const Writer &) = delete;
  ~Writer();

  /// Adds one record, as the kernel put it in a ring.
  void addRecord(Bytes Record);
  /// Lists a file for 'perf buildid-list'. addMapping() does so by itself.
  void addBuildId(TaskId Task, const MapEvent &Map);
  /// The first event must sample exactly these fields, and may add
  /// PERF_SAMPLE_WEIGHT.
  static constexpr uint64_t StackSampleType = PERF_SAMPLE_IP | PERF_SAMPLE_TID |
                                              PERF_SAMPLE_TIME |
                                              PERF_SAMPLE_BRANCH_STACK;
  void addSample(Stamp At, RuntimeAddress Ip,
                 std::span<const BranchEntry> NewestFirst, uint64_t Weight = 1);
  void addMapping(Stamp At, MapEvent Map, uint32_t Protection, uint32_t Flags);
  void addComm(Stamp At, StringRef Comm, bool IsExec);
  void addFork(Stamp At, TaskId Parent, bool IsSynthesized = false);
  void addExit(Stamp At, TaskId Parent);
  void addLoss(uint64_t Time, uint64_t Records);

  /// Writes out what is held. No later record may be older than those of the
  /// round before this one.
  Error finishRound();

  /// The two halves of finishRound(). Another thread may add records during
  /// flush().
  void endRound();
  Error flush();
  Error finish();

  /// The bytes written or held so far.
  uint64_t size() const { return Written + Ready.size() + Held.size(); }
  uint64_t heldSize() const { return Held.size(); }
  uint64_t samples() const { return Samples; }
  bool isFull() const { return IsFull; }

private:
  void beginPipe();
  void beginFile();
  size_t beginRecord(uint32_t Type, uint16_t Misc);
  void endRecord(size_t Start);
  bool fits() const;
  void admit(size_t Start);
  void addTrailer(Stamp At);
  void addTaskRecord(uint32_t Type, uint16_t Misc, Stamp At, TaskId Parent);
  void encodeHeld(size_t Size);
  Error writeHeader();
  Error cannotWrite(int Code) const;

  FileDescriptor File;
  std::string Name;
  WriterOptions Options;
  std::vector<EventDescription> Events;
  std::map<Feature, std::string> Features;
  uint64_t FeatureSize = 0; ///< What finish() will add.
  std::unique_ptr<Compressor> Packer;
  FileHeader Header{};
  std::set<std::pair<std::string, BuildId>> BuildIds;
  std::string Held;     ///< The records of this round.
  std::string Ready;    ///< Bytes as they will be in the output.
  std::string Ended;    ///< Those of them that flush() is to write.
  uint64_t Written = 0; ///< With Ended.
  uint64_t Samples = 0;
  bool IsFull = false;
};

} // namespace zbrs::perf

#endif // ZBRS_PERFDATA_WRITER_H
