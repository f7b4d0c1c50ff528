//===- RestartedWait.cpp - Keeps a restarted wait from lasting for ever ---===//

#include "RestartedWait.h"

#include <cerrno>
#include <sys/syscall.h>

namespace zbrs {

static bool isInterruptedWait(const std::optional<Registers> &Regs) {
  return Regs && int64_t(Regs->rax) == -EINTR &&
         (Regs->orig_rax == SYS_epoll_wait ||
          Regs->orig_rax == SYS_epoll_pwait);
}

std::optional<RestartedWait> RestartedWait::begin(Tracee Thread) {
  std::optional<Registers> Regs = Thread.registers();
  if (!isInterruptedWait(Regs) || int(Regs->r10) <= 0)
    return std::nullopt;
  return RestartedWait(Thread, Clock::now() +
                                   std::chrono::milliseconds(int(Regs->r10)));
}

bool RestartedWait::onSystemCallStop() {
  IsInCall = !IsInCall;
  return !IsInCall && !isInterruptedWait(Thread.registers());
}

bool RestartedWait::expire() const {
  std::optional<Registers> Regs = Thread.registers();
  if (Clock::now() < Deadline || !isInterruptedWait(Regs))
    return false;
  Regs->rax = 0;
  Thread.setRegisters(*Regs);
  return true;
}

} // namespace zbrs
