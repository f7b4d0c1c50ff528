//===- Kernel.h - The system calls on perf events -------------------------===//
//
// These and openEvent() are all the calls that involve a perf event, so that
// tests can stand a double behind libc. On failure, errno has the cause.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_COLLECT_KERNEL_H
#define ZBRS_LIB_COLLECT_KERNEL_H

#include "zbrs/Pmu/OpenEvent.h"

#include <chrono>
#include <linux/perf_event.h>
#include <memory>
#include <optional>
#include <poll.h>
#include <sys/types.h>

namespace zbrs::kernel {

std::optional<uint64_t> eventId(int Event);
bool setEnabled(int Event, bool IsEnabled);
bool setPeriod(int Event, uint64_t Period);
/// Sends the records of \p Event to the ring that \p Owner has mapped.
bool shareRing(int Event, int Owner);

/// What read() gives for ReadFormat, which may lack PERF_FORMAT_LOST.
struct Counters {
  uint64_t Count;
  uint64_t TimeEnabled;
  uint64_t TimeRunning;
  uint64_t Lost;
};
constexpr uint64_t ReadFormat = PERF_FORMAT_TOTAL_TIME_ENABLED |
                                PERF_FORMAT_TOTAL_TIME_RUNNING |
                                PERF_FORMAT_LOST;
Counters readCounters(int Event);

struct Unmapper {
  size_t Size;
  void operator()(perf_event_mmap_page *Start) const;
};
using RingMemory = std::unique_ptr<perf_event_mmap_page, Unmapper>;
/// \p Size includes the control page.
RingMemory mapRing(int Event, size_t Size);

/// Also returns when a signal has been handled.
void waitForEvents(std::span<pollfd> Events, std::chrono::milliseconds Timeout);

} // namespace zbrs::kernel

#endif // ZBRS_LIB_COLLECT_KERNEL_H
