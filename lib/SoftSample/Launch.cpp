//===- Launch.cpp - Starts a workload under ptrace ------------------------===//

#include "Tracee.h"

#include "zbrs/Record/ProcFs.h"
#include "zbrs/SoftSample/SoftSample.h"

#include "llvm/Support/Errno.h"

#include <sys/ptrace.h>
#include <sys/wait.h>

namespace zbrs {

static Error cannotTrace(const Workload &Program, int Code) {
  std::string Action = "cannot trace '" + Program.name() + "'";
  if (pid_t Other = proc::readStatus(Program.pid()).TracerPid)
    return fail(formatv("{0}: process {1} already traces it", Action, Other),
                "run zbrs-record outside of any debugger, strace or other "
                "zbrs-record");
  return failErrno(Code, Action,
                   "in a container, allow ptrace: docker run "
                   "--cap-add=SYS_PTRACE\n"
                   "on a host, kernel.yama.ptrace_scope must be 0 or 1: sudo "
                   "sysctl kernel.yama.ptrace_scope=1");
}

Error launchTraced(Workload &Program) {
  Tracee Child(Program.pid());
  if (!Child.seize())
    return cannotTrace(Program, errno);
  if (!proc::readCpuTime(Program.pid()))
    return fail("cannot read " + proc::path(Program.pid(), "schedstat"),
                "mount /proc, on a kernel built with CONFIG_SCHED_INFO");
  Program.release();
  int Status;
  while (llvm::sys::RetryAfterSignal(-1, ::waitpid, Program.pid(), &Status, 0) >
             0 &&
         WIFSTOPPED(Status)) {
    int Event = Status >> 16;
    if (Event == PTRACE_EVENT_EXEC)
      return Error::success();
    Child.resume(Tracee::Resume::Freely, Event ? 0 : WSTOPSIG(Status));
  }
  if (Error Err = Program.checkLaunch())
    return Err;
  return fail("'" + Program.name() + "' was killed before it could start");
}

} // namespace zbrs
