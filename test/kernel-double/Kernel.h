//===- Kernel.h - The open events and their rings -------------------------===//
//
// Each call returns what the system call would: a negated errno on failure.
// Every open and every rejection is logged on standard error.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_TEST_KERNEL_DOUBLE_KERNEL_H
#define ZBRS_TEST_KERNEL_DOUBLE_KERNEL_H

#include "Rules.h"

#include <fstream>
#include <map>
#include <span>

namespace zbrs::kernel {

class Kernel {
public:
  explicit Kernel(Setup Given);

  bool owns(int Fd) const { return Events.contains(Fd); }
  long open(const perf_event_attr &Attr, int Pid, int Cpu, int Leader,
            unsigned long Flags);
  /// Opens a file that reads as kernel.perf_event_paranoid.
  long openParanoid() const;
  long map(int Fd, size_t Size, int Flags);
  void unmap(void *Start);
  long control(int Fd, unsigned long Request, unsigned long Argument);
  long read(int Fd, std::span<char> Buffer) const;
  void close(int Fd) { Events.erase(Fd); }

  /// Writes the feed until it ends or a ring is full, so nothing is lost.
  /// Returns whether it wrote anything.
  bool pump();
  /// Whether the workload has more of the feed to run.
  bool isFeeding() const { return !Line.empty() && chooseSource(); }
  bool hasRecords(int Fd) const;

  /// The process that the feed is about, where an event names none.
  int Workload = 0;

private:
  struct OpenEvent : Event {
    uint64_t Id;
    bool IsEnabled;
    int Output; ///< The event whose ring this one writes to.
    perf_event_mmap_page *Ring = nullptr;
  };

  perf_event_mmap_page *ringOf(const OpenEvent &Source) const;
  const OpenEvent *chooseSource() const;
  std::string recordsOf(const OpenEvent &Source) const;

  Setup World;
  std::map<int, OpenEvent> Events;
  uint64_t LastId = 0;
  std::ifstream Feed;
  std::string Line; ///< The next of the feed; empty at its end.
  size_t LinesWritten = 0;
};

} // namespace zbrs::kernel

#endif // ZBRS_TEST_KERNEL_DOUBLE_KERNEL_H
