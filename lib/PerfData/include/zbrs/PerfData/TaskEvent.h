//===- TaskEvent.h - A change to a process --------------------------------===//

#ifndef ZBRS_PERFDATA_TASKEVENT_H
#define ZBRS_PERFDATA_TASKEVENT_H

#include "zbrs/Counts/BuildId.h"
#include "zbrs/Counts/Kernel.h"

#include <string>
#include <variant>

namespace zbrs {

/// A file, or anonymous memory, as a mapping record names it.
struct MappedFile {
  std::string Name; ///< Such as "/bin/a", "/bin/a (deleted)" or "//anon".
  uint64_t Inode = 0;
  BuildId Id; ///< Only where the record itself has one.
  /// Made up for text that has no mappings: its offsets are runtime addresses.
  bool IsBare = false;

  friend auto operator<=>(const MappedFile &, const MappedFile &) = default;
};

/// The process that has the mappings of the kernel and its modules.
constexpr uint32_t KernelPid = UINT32_MAX;

/// Executable memory, which replaces whatever it overlaps.
struct MapEvent {
  RuntimeAddress Start;
  uint64_t Size;
  FileOffset Offset;
  MappedFile File;
};

/// A new process, or a new thread if the parent is the same process.
struct ForkEvent {
  uint32_t ParentPid;
  /// The task was already running, and its own mappings follow.
  bool IsSynthesized = false;
};

struct ExecEvent {};
struct ExitEvent {};

struct TaskEvent {
  uint64_t Time;
  uint32_t Pid;
  uint32_t Tid;
  std::variant<MapEvent, ForkEvent, ExecEvent, ExitEvent> Change;
};

} // namespace zbrs

#endif // ZBRS_PERFDATA_TASKEVENT_H
