//===- RestartedWait.cpp - Keeps a restarted wait from lasting for ever ---===//

#include "RestartedWait.h"

#include <cerrno>
#include <sys/syscall.h>

namespace zbrs {

namespace {
struct TimedCall {
  uint64_t Number;
  unsigned long long Registers::*Timeout;
  /// Otherwise the argument points to a timespec.
  bool IsInMilliseconds;
  int64_t ResultAtTimeout;
};
} // namespace

static constexpr TimedCall TimedCalls[] = {
    {SYS_epoll_wait, &Registers::r10, true, 0},
    {SYS_epoll_pwait, &Registers::r10, true, 0},
    {SYS_epoll_pwait2, &Registers::r10, false, 0},
    {SYS_io_getevents, &Registers::r8, false, 0},
    {SYS_rt_sigtimedwait, &Registers::rdx, false, -EAGAIN},
    {SYS_semtimedop, &Registers::r10, false, -EAGAIN},
};

static const TimedCall *
findInterruptedWait(const std::optional<Registers> &Regs) {
  if (Regs && int64_t(Regs->rax) == -EINTR && runs64BitCode(*Regs))
    for (const TimedCall &Call : TimedCalls)
      if (Call.Number == Regs->orig_rax)
        return &Call;
  return nullptr;
}

/// Returns zero or less if the call has no timeout that could ever pass.
static std::chrono::nanoseconds readTimeout(const TimedCall &Call,
                                            const Registers &Regs,
                                            const ProcessMemory &Memory) {
  uint64_t Argument = Regs.*Call.Timeout;
  if (Call.IsInMilliseconds)
    return std::chrono::milliseconds(int(Argument));
  std::optional<uint64_t> Seconds = Memory.readWord(Argument);
  std::optional<uint64_t> Nanoseconds =
      Memory.readWord(Argument + offsetof(timespec, tv_nsec));
  if (!Seconds || !Nanoseconds || std::max(*Seconds, *Nanoseconds) > INT32_MAX)
    return {};
  return std::chrono::seconds(*Seconds) +
         std::chrono::nanoseconds(*Nanoseconds);
}

std::optional<RestartedWait> RestartedWait::begin(Tracee Thread,
                                                  const ProcessMemory &Memory) {
  std::optional<Registers> Regs = Thread.registers();
  const TimedCall *Call = findInterruptedWait(Regs);
  if (!Regs || !Call)
    return std::nullopt;
  std::chrono::nanoseconds Timeout = readTimeout(*Call, *Regs, Memory);
  if (Timeout.count() <= 0)
    return std::nullopt;
  return RestartedWait(Thread, Clock::now() + Timeout);
}

bool RestartedWait::onSystemCallStop() {
  IsInCall = !IsInCall;
  return !IsInCall && !findInterruptedWait(Thread.registers());
}

bool RestartedWait::expire() const {
  std::optional<Registers> Regs = Thread.registers();
  const TimedCall *Call = findInterruptedWait(Regs);
  if (Clock::now() < Deadline || !Regs || !Call)
    return false;
  Regs->rax = Call->ResultAtTimeout;
  Thread.setRegisters(*Regs);
  return true;
}

} // namespace zbrs
