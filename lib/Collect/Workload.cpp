//===- Workload.cpp - The command that is recorded ------------------------===//

#include "zbrs/Collect/Workload.h"

#include "zbrs/Support/SignalRelay.h"

#include "llvm/Support/Errno.h"

#include <sys/resource.h>
#include <sys/wait.h>

namespace zbrs {

using llvm::sys::RetryAfterSignal;

void Workload::noteEnd(int Status) {
  WaitStatus = Status;
  SignalRelay::setChild(0);
}

void Workload::reap(int Flags) {
  int Status = 0;
  if (RetryAfterSignal(-1, ::waitpid, pid(), &Status, Flags | WUNTRACED) == 0)
    return;
  if (WIFSTOPPED(Status))
    SignalRelay::followStop();
  else
    noteEnd(Status);
}

bool Workload::hasEnded() {
  if (!WaitStatus)
    reap(WNOHANG);
  return WaitStatus.has_value();
}

int Workload::wait() {
  while (!WaitStatus)
    reap(0);
  return *WaitStatus;
}

Diagnostic describeSurvivors(const std::vector<pid_t> &Pids) {
  return {formatv("the command has ended, and the recording with it, but {0} "
                  "of its children still {1}",
                  Pids.size(), Pids.size() == 1 ? "runs" : "run"),
          formatv("keep the work in the foreground, or attach to it with '{1} "
                  "{0:$[,]}'",
                  llvm::make_range(Pids.begin(), Pids.end()), Setting::Attach)};
}

int shellStatus(int WaitStatus) {
  return WIFSIGNALED(WaitStatus) ? 128 + WTERMSIG(WaitStatus)
                                 : WEXITSTATUS(WaitStatus);
}

std::chrono::nanoseconds readReapedTime() {
  rusage Usage{};
  ::getrusage(RUSAGE_CHILDREN, &Usage);
  return std::chrono::seconds(Usage.ru_utime.tv_sec + Usage.ru_stime.tv_sec) +
         std::chrono::microseconds(Usage.ru_utime.tv_usec +
                                   Usage.ru_stime.tv_usec);
}

} // namespace zbrs
