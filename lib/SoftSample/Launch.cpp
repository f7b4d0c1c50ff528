//===- Launch.cpp - Puts the target under ptrace --------------------------===//

#include "Launch.h"

#include "Tracee.h"

#include "zbrs/Collect/ProcFs.h"

#include "llvm/Support/Errno.h"

#include <set>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

namespace zbrs {

static Error cannotTrace(const Twine &Name, pid_t Tid, int Code, bool IsChild) {
  std::string Action = ("cannot trace " + Name).str();
  if (pid_t Other = proc::readStatus(Tid).TracerPid)
    return fail(
        formatv("{0}: process {1} already traces it", Action,
                proc::readStatus(Other).Pid),
        IsChild ? "run zbrs-record outside of any debugger, strace or other "
                  "zbrs-record"
                : "detach that debugger, strace or other zbrs-record first");
  return failErrno(
      Code, Action,
      Twine("in a container, allow ptrace: docker run --cap-add=SYS_PTRACE\n") +
          (IsChild ? "on a host, kernel.yama.ptrace_scope must be 0 or 1: sudo "
                     "sysctl kernel.yama.ptrace_scope=1"
                   : "on a host, run as root, or as the process's owner after: "
                     "sudo sysctl kernel.yama.ptrace_scope=0"));
}

static Error checkKernel(const SoftOptions &Options) {
  pid_t Self = ::getpid();
  if (!proc::readCpuTime(Self))
    return fail("cannot read " + proc::path(Self, "schedstat"),
                "mount /proc, on a kernel built with CONFIG_SCHED_INFO");
  char Byte = 0;
  iovec Probe{&Byte, 1};
  if (Options.Interprets &&
      ::process_vm_readv(Self, &Probe, 1, &Probe, 1, 0) < 0)
    return failErrno(
        errno, "cannot read memory with process_vm_readv",
        "in a container, allow it: docker run --cap-add=SYS_PTRACE\nor use " +
            Setting::Source + "=step, which is slower");
  return Error::success();
}

/// A thread that is not yet seized can start others unseen, so this goes on
/// until a listing holds no new one.
static Error attachProcess(pid_t Given, std::vector<perf::TaskId> &Attached) {
  pid_t Pid = proc::readStatus(Given).Pid;
  auto IsOfProcess = [&](perf::TaskId Id) { return pid_t(Id.Pid) == Pid; };
  std::set<pid_t> Seen;
  for (bool HasSeized = Pid != 0; std::exchange(HasSeized, false);) {
    for (pid_t Tid : proc::listThreads(Pid)) {
      if (!Seen.insert(Tid).second)
        continue;
      if (Tracee(Tid).seize()) {
        Attached.push_back({uint32_t(Pid), uint32_t(Tid)});
        HasSeized = true;
        continue;
      }
      int Code = errno;
      // The child of a seized thread is ours already, and will report itself.
      proc::TaskStatus Status = proc::readStatus(Tid);
      if (!Status.IsDead && Status.TracerPid != ::gettid())
        return cannotTrace("process " + Twine(Pid), Tid, Code,
                           /*IsChild=*/false);
    }
  }
  if (llvm::none_of(Attached, IsOfProcess))
    return fail(formatv("there is no process {0}", Given),
                "find its id with 'pgrep PROGRAM'");
  return Error::success();
}

/// Leaves \p Program stopped before the first instruction of its command.
static Error launchTraced(Workload &Program) {
  Tracee Child(Program.pid());
  if (!Child.seize()) {
    int Code = errno;
    return cannotTrace("'" + Program.name() + "'", Program.pid(), Code,
                       /*IsChild=*/true);
  }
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

Expected<std::vector<perf::TaskId>> seizeTarget(const TraceTarget &Targets,
                                                const SoftOptions &Options) {
  if (Error Err = checkKernel(Options))
    return Err;
  std::vector<perf::TaskId> Attached;
  for (pid_t Pid : Targets.Pids)
    if (Error Err = attachProcess(Pid, Attached))
      return Err;
  if (Targets.Pids.empty()) {
    if (Error Err = launchTraced(*Targets.Program))
      return Err;
  } else if (Targets.Program) {
    Targets.Program->release();
    if (Error Err = Targets.Program->checkLaunch())
      return Err;
  }
  return Attached;
}

} // namespace zbrs
