//===- ScriptTasks.h - Which address space a sample in text is of ---------===//
//
// Text may leave out what perf.data always has, and this class makes up for it
// with task events of its own.
//
// Without the lines of tasks, nothing ties a thread or a forked child to the
// process that made its mappings. It then borrows those of the process that has
// mapped the addresses in its sample.
//
// Without the lines of mappings, each address stands for itself, in a file that
// is marked as bare.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_PERFDATA_SCRIPTTASKS_H
#define ZBRS_LIB_PERFDATA_SCRIPTTASKS_H

#include "ScriptLine.h"

#include <map>
#include <unordered_map>

namespace zbrs {

class ScriptTasks {
public:
  void addMapping(TaskLine Line, uint64_t Time);
  void addTask(TaskLine Line, uint64_t Time);

  /// Returns the process of a sample, and sees to it that it has mappings.
  Expected<uint32_t> place(const SampleHead &Head,
                           std::span<const SpelledBranch> Branches,
                           uint64_t Time);

  std::vector<TaskEvent> takeEvents() { return std::exchange(Events, {}); }

  bool hasMappings() const { return HasMappings; }
  /// Whether place() has ever had to return something other than a process.
  bool lacksPids() const { return LacksPids; }

private:
  /// Addresses that have been mapped, and by which process last.
  struct Claim {
    enum class Kind : uint8_t {
      Sole,      ///< By one process.
      Shared,    ///< By several, all alike.
      Contested, ///< By several, with different code.
    };
    uint64_t End;
    uint32_t Pid;
    Kind Type;
    std::string File;
    uint64_t Bias; ///< From an offset in File to an address.
  };

  /// A process, and the number of changes to its mappings.
  using Revision = std::pair<uint32_t, uint64_t>;

  void claim(uint32_t Pid, const MapEvent &Map);
  const Claim *claimAt(RuntimeAddress Address) const;
  Error borrow(uint32_t Pid, const SampleHead &Head,
               std::span<const SpelledBranch> Branches, uint64_t Time);
  void mapBare(uint32_t Pid, RuntimeAddress Address, StringRef File,
               uint64_t Time);

  std::vector<TaskEvent> Events;
  std::unordered_map<uint32_t, uint32_t> ProcessOfThread;
  /// For each process that has mappings of its own, how many.
  std::unordered_map<uint32_t, uint64_t> MappingCounts;
  std::unordered_map<uint32_t, Revision> Borrowed;
  std::map<uint64_t, Claim> Claims;
  /// For each process, the name that each page has been given.
  std::unordered_map<uint32_t, std::unordered_map<uint64_t, std::string>> Bare;
  bool HasMappings = false;
  bool HasTasks = false;
  bool LacksPids = false;
};

} // namespace zbrs

#endif // ZBRS_LIB_PERFDATA_SCRIPTTASKS_H
