//===- Seam.cpp - Stands in for the C library under LD_PRELOAD ------------===//
//
// Calls about perf events go to the double, and all others to the C library.
//
//===----------------------------------------------------------------------===//

#include "Kernel.h"

#include <cstdarg>
#include <dlfcn.h>
#include <fcntl.h>
#include <mutex>
#include <poll.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>
#include <utility>

using zbrs::kernel::Kernel;

#define REAL(Name) reinterpret_cast<decltype(&::Name)>(dlsym(RTLD_NEXT, #Name))

/// Null before the constructor has run, and in a child that runs no job. It is
/// never destroyed, because descriptors are closed until the very end.
static Kernel *Double;
static std::recursive_mutex Busy;

[[gnu::constructor]] static void boot() {
  Double = new Kernel(zbrs::kernel::takeSetup());
}

/// Holds the lock only if there is a double.
static std::unique_lock<std::recursive_mutex> enter() {
  return Double ? std::unique_lock(Busy)
                : std::unique_lock<std::recursive_mutex>();
}

static long setErrno(long Result) {
  if (Result >= 0)
    return Result;
  errno = -Result;
  return -1;
}

/// While the feed lasts, only rings are ready: the workload seems to run on.
template <typename Waiter>
static int await(std::span<pollfd> Watched, Waiter Wait) {
  if (auto Lock = enter(); Lock && Double->pump()) {
    int Ready = 0;
    for (pollfd &One : Watched) {
      bool IsReady = Double->owns(One.fd) && Double->hasRecords(One.fd);
      One.revents = IsReady ? POLLIN : 0;
      Ready += IsReady;
    }
    return Ready;
  }
  int Ready = Wait();
  if (auto Lock = enter())
    for (pollfd &One : Watched)
      if (Double->owns(One.fd) && One.revents)
        One.revents = POLLHUP;
  return Ready;
}

extern "C" {

long syscall(long Number, ...) noexcept {
  long Args[6];
  va_list List;
  va_start(List, Number);
  for (long &Arg : Args)
    Arg = va_arg(List, long);
  va_end(List);
  if (Number == SYS_perf_event_open)
    if (auto Lock = enter())
      return setErrno(
          Double->open(*reinterpret_cast<perf_event_attr *>(Args[0]), Args[1],
                       Args[2], Args[3], Args[4]));
  return REAL(syscall)(Number, Args[0], Args[1], Args[2], Args[3], Args[4],
                       Args[5]);
}

int open(const char *Path, int Flags, ...) {
  va_list List;
  va_start(List, Flags);
  auto Mode = va_arg(List, mode_t);
  va_end(List);
  if (Path == std::string_view("/proc/sys/kernel/perf_event_paranoid"))
    if (auto Lock = enter())
      return setErrno(Double->openParanoid());
  return REAL(open)(Path, Flags, Mode);
}

[[gnu::alias("open")]] int open64(const char *, int, ...);

/// A tool may do its job in a grandchild, below a subreaper in the same
/// session.
static bool keepsJob() {
  int IsSubreaper = 0;
  prctl(PR_GET_CHILD_SUBREAPER, &IsSubreaper);
  return IsSubreaper && getsid(0) != getpid();
}

pid_t fork() noexcept {
  static Kernel *OfParent;
  Kernel *OfChild = keepsJob() ? OfParent : nullptr;
  pid_t Child = REAL(fork)();
  if (Child == 0)
    OfParent = std::exchange(Double, OfChild);
  else if (auto Lock = enter())
    Double->Workload = Child;
  return Child;
}

pid_t waitpid(pid_t Pid, int *Status, int Options) {
  if (auto Lock = enter(); Lock && Options & WNOHANG && Double->isFeeding())
    return 0;
  return REAL(waitpid)(Pid, Status, Options);
}

/// The real machine may have more CPUs than the double's.
int sched_getcpu() noexcept { return Double ? 0 : REAL(sched_getcpu)(); }

void *mmap(void *Start, size_t Size, int Protection, int Flags, int Fd,
           off_t Offset) noexcept {
  if (auto Lock = enter(); Lock && Double->owns(Fd))
    return reinterpret_cast<void *>(setErrno(Double->map(Fd, Size, Flags)));
  return REAL(mmap)(Start, Size, Protection, Flags, Fd, Offset);
}

[[gnu::alias("mmap")]] void *mmap64(void *, size_t, int, int, int,
                                    off64_t) noexcept;

int munmap(void *Start, size_t Size) noexcept {
  if (auto Lock = enter())
    Double->unmap(Start);
  return REAL(munmap)(Start, Size);
}

int ioctl(int Fd, unsigned long Request, ...) noexcept {
  va_list List;
  va_start(List, Request);
  auto Argument = va_arg(List, unsigned long);
  va_end(List);
  if (auto Lock = enter(); Lock && Double->owns(Fd))
    return setErrno(Double->control(Fd, Request, Argument));
  return REAL(ioctl)(Fd, Request, Argument);
}

ssize_t read(int Fd, void *Buffer, size_t Size) {
  if (auto Lock = enter(); Lock && Double->owns(Fd))
    return setErrno(Double->read(Fd, {static_cast<char *>(Buffer), Size}));
  return REAL(read)(Fd, Buffer, Size);
}

int close(int Fd) {
  if (auto Lock = enter())
    Double->close(Fd);
  return REAL(close)(Fd);
}

int poll(pollfd *Fds, nfds_t Count, int Timeout) {
  return await({Fds, Count}, [&] { return REAL(poll)(Fds, Count, Timeout); });
}

int ppoll(pollfd *Fds, nfds_t Count, const timespec *Timeout,
          const sigset_t *Mask) {
  return await({Fds, Count},
               [&] { return REAL(ppoll)(Fds, Count, Timeout, Mask); });
}

} // extern "C"
