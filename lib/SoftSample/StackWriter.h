//===- StackWriter.h - The records of a software source -------------------===//
//
// Writes the perf records that the kernel would have sent, with increasing
// timestamps. Any thread may add records, and adding never blocks on output.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_SOFTSAMPLE_STACKWRITER_H
#define ZBRS_LIB_SOFTSAMPLE_STACKWRITER_H

#include "Clock.h"

#include "zbrs/Collect/ProcFs.h"
#include "zbrs/SoftSample/SoftSample.h"

#include <mutex>

namespace zbrs {

class StackWriter {
public:
  explicit StackWriter(perf::Writer &Out) : Out(Out) {}

  void addFork(perf::TaskId Task, perf::TaskId Parent);
  void addComm(perf::TaskId Task, StringRef Name, bool IsExec);
  void addExit(perf::TaskId Task, perf::TaskId Parent);
  void addMappings(perf::TaskId Task, std::span<const proc::Mapping> Added);

  /// Cuts the branches into stacks of \p Depth, and writes them \p Copies
  /// times. All get one timestamp, so that splitting a recording by time keeps
  /// them together. \p Weight is ignored unless the event has weights.
  void addStacks(perf::TaskId Task, const std::string &Program,
                 std::span<const perf::BranchEntry> OldestFirst, size_t Depth,
                 uint64_t Copies = 1, uint64_t Weight = 1);

  void warnOfUnrecorded(const std::string &Name);

  /// Whether the output has fallen so far behind that nothing should be added.
  bool isBehind();

  // Only one thread may call the three functions below.
  /// Flushes the buffered records as one perf round, if they are many or old.
  Error checkpoint();
  bool mayGoOn(Monitor &Watch);
  SoftResult takeResult();

private:
  perf::Stamp stamp(perf::TaskId Task);

  std::mutex Lock;
  perf::Writer &Out;
  std::vector<perf::BranchEntry> NewestFirst;
  std::map<std::string, uint64_t> BranchesByProgram;
  std::set<std::string> Unrecorded;
  SoftResult Result;
  Time LastTime{};
  Time LastRoundTime{};
};

} // namespace zbrs

#endif // ZBRS_LIB_SOFTSAMPLE_STACKWRITER_H
