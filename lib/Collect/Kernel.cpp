//===- Kernel.cpp - The system calls on perf events -----------------------===//

#include "Kernel.h"

#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

namespace zbrs::kernel {

std::optional<uint64_t> eventId(int Event) {
  uint64_t Id = 0;
  if (::ioctl(Event, PERF_EVENT_IOC_ID, &Id) != 0)
    return std::nullopt;
  return Id;
}

bool setEnabled(int Event, bool IsEnabled) {
  return ::ioctl(Event,
                 IsEnabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE,
                 0L) == 0;
}

bool setPeriod(int Event, uint64_t Period) {
  return ::ioctl(Event, PERF_EVENT_IOC_PERIOD, &Period) == 0;
}

bool shareRing(int Event, int Owner) {
  return ::ioctl(Event, PERF_EVENT_IOC_SET_OUTPUT, long(Owner)) == 0;
}

Counters readCounters(int Event) {
  Counters Values{};
  return ::read(Event, &Values, sizeof(Values)) > 0 ? Values : Counters{};
}

void Unmapper::operator()(perf_event_mmap_page *Start) const {
  ::munmap(Start, Size);
}

RingMemory mapRing(int Event, size_t Size) {
  // The kernel would overwrite unread records in a read-only mapping.
  void *Start =
      ::mmap(nullptr, Size, PROT_READ | PROT_WRITE, MAP_SHARED, Event, 0);
  if (Start == MAP_FAILED)
    return {};
  return {static_cast<perf_event_mmap_page *>(Start), Unmapper{Size}};
}

void waitForEvents(std::span<pollfd> Events,
                   std::chrono::milliseconds Timeout) {
  ::poll(Events.data(), Events.size(), int(Timeout.count()));
}

} // namespace zbrs::kernel
