//===- Rings.cpp - The buffers that the kernel writes records to ----------===//

#include "Rings.h"

#include "zbrs/Support/Failure.h"

#include "llvm/ADT/STLExtras.h"

#include <atomic>
#include <unistd.h>

namespace zbrs {

static size_t pageSize() { return ::getpagesize(); }

void Rings::add(unsigned Cpu, int Event, bool FollowsTarget) {
  ByCpu[Cpu].Events.push_back(Event);
  if (FollowsTarget)
    ByCpu[Cpu].Live.push_back(Event);
}

/// Maps all rings or none, and returns the errno.
int Rings::tryToMap() {
  for (Ring &Each : llvm::make_second_range(ByCpu)) {
    Each.Memory = kernel::mapRing(Each.Events[0], (Pages + 1) * pageSize());
    if (Each.Memory)
      continue;
    int Code = errno;
    for (Ring &Mapped : llvm::make_second_range(ByCpu))
      Mapped.Memory.reset();
    return Code;
  }
  return 0;
}

static size_t defaultPages(size_t Cpus) {
  // The smallest is perf's size, which the kernel lets any user lock.
  constexpr size_t Smallest = 512 << 10;
  constexpr size_t Largest = 4 << 20;
  constexpr size_t Total = 128 << 20;
  return std::clamp(std::bit_floor(Total / Cpus), Smallest, Largest) /
         pageSize();
}

Error Rings::map(std::optional<size_t> MaxPages) {
  // The allowance is shared with the user's other recorders, so only the kernel
  // knows how much of it is left.
  Pages = MaxPages.value_or(defaultPages(ByCpu.size()));
  while (int Code = tryToMap()) {
    if ((Code != EPERM && Code != ENOMEM) || Pages == 1)
      return failErrno(Code, "cannot map the kernel's buffers for samples",
                       "end your other recordings, or raise 'ulimit -l' or the "
                       "sysctl kernel.perf_event_mlock_kb");
    Pages /= 2;
  }
  for (const auto &[Cpu, Each] : ByCpu)
    for (int Event : llvm::drop_begin(Each.Events))
      if (!kernel::shareRing(Event, Each.Events[0]))
        return failErrno(errno,
                         formatv("cannot share the buffer of CPU {0}", Cpu),
                         "record one event at a time");
  return Error::success();
}

void Rings::wait(std::chrono::milliseconds Timeout) {
  std::vector<pollfd> Polled;
  Polled.reserve(ByCpu.size());
  for (const Ring &Each : llvm::make_second_range(ByCpu))
    Polled.push_back({Each.Live.empty() ? -1 : Each.Live.back(), POLLIN, 0});
  kernel::waitForEvents(Polled, Timeout);
  // An event that has hung up would end every later wait at once.
  for (auto [Each, Result] : llvm::zip(llvm::make_second_range(ByCpu), Polled))
    if (Result.revents & (POLLHUP | POLLERR))
      Each.Live.pop_back();
}

bool Rings::haveHungUp() const {
  return llvm::all_of(llvm::make_second_range(ByCpu),
                      [](const Ring &Each) { return Each.Live.empty(); });
}

bool Rings::endedFull() const {
  return llvm::any_of(llvm::make_second_range(ByCpu),
                      std::mem_fn(&Ring::WasFull));
}

void Rings::drain(std::vector<uint8_t> &Out) {
  size_t Size = Pages * pageSize();
  for (Ring &Each : llvm::make_second_range(ByCpu)) {
    perf_event_mmap_page &Control = *Each.Memory;
    const auto *Data = reinterpret_cast<const uint8_t *>(&Control) + pageSize();
    uint64_t Head =
        std::atomic_ref(Control.data_head).load(std::memory_order_acquire);
    size_t Start = Control.data_tail % Size;
    size_t Length = Head - Control.data_tail;
    if (Length)
      Each.WasFull = Size - Length <= UINT16_MAX; // The largest record.
    size_t BeforeWrap = std::min(Length, Size - Start);
    Out.insert(Out.end(), Data + Start, Data + Start + BeforeWrap);
    Out.insert(Out.end(), Data, Data + (Length - BeforeWrap));
    std::atomic_ref(Control.data_tail).store(Head, std::memory_order_release);
  }
}

} // namespace zbrs
