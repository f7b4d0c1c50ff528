//===- Launch.cpp - Checks that the target can be traced ------------------===//

#include "Launch.h"

#include "Tracee.h"

#include "zbrs/Collect/ProcFs.h"

#include "llvm/Support/Errno.h"

#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

namespace zbrs {

static Error cannotTrace(const Twine &Name, pid_t Tid, int Code, bool IsChild) {
  std::string Action = ("cannot trace " + Name).str();
  if (pid_t Other = proc::readStatus(Tid).TracerPid)
    return fail(formatv("{0}: process {1} already traces it", Action,
                        proc::readStatus(Other).Pid),
                IsChild ? "run zbrs-record outside of any debugger or strace"
                        : "detach that debugger or strace first");
  return failErrno(
      Code, Action,
      Twine("in a container, allow ptrace: docker run --cap-add=SYS_PTRACE\n") +
          (IsChild ? "on a host, kernel.yama.ptrace_scope must be 0 or 1: sudo "
                     "sysctl kernel.yama.ptrace_scope=1"
                   : "on a host, run as root, or as the process's owner after: "
                     "sudo sysctl kernel.yama.ptrace_scope=0"));
}

/// Tries PTRACE_SEIZE and returns its errno, or 0. A temporary thread makes the
/// call, since only a tracer's exit detaches without stopping the tracee.
static int trySeize(pid_t Tid) {
  int Code = 0;
  std::thread([&] {
    Code = Tracee(Tid).seize(/*FollowsChildren=*/false) ? 0 : errno;
  }).join();
  return Code;
}

static Expected<pid_t> checkProcess(pid_t Given) {
  constexpr int Attempts = 20; // Another recorder may be attached briefly.
  pid_t Pid = proc::readStatus(Given).Pid;
  for (pid_t Tid : proc::listThreads(Pid)) {
    int Code = trySeize(Tid);
    for (int Left = Attempts; Code && Left; --Left) {
      ::usleep(1000);
      Code = trySeize(Tid);
    }
    if (!Code)
      return Pid;
    if (!proc::readStatus(Tid).IsDead)
      return cannotTrace("process " + Twine(Pid), Tid, Code, /*IsChild=*/false);
  }
  return fail(formatv("there is no process {0}", Given),
              "find its id with 'pgrep PROGRAM'");
}

Error checkSchedStat() {
  if (proc::readSchedStat(::getpid()))
    return Error::success();
  return fail("cannot read " + proc::path(::getpid(), "schedstat"),
              "mount /proc, on a kernel built with CONFIG_SCHED_INFO");
}

static bool canReadMemory() {
  char Byte = 0;
  iovec Probe{&Byte, 1};
  return ::process_vm_readv(::getpid(), &Probe, 1, &Probe, 1, 0) == 1;
}

/// Forks a child and tries to trace it. Returns the errno, or 0 on success.
static int traceOwnChild() {
  std::array<int, 2> Ends{};
  if (::pipe(Ends.data()) != 0)
    return errno;
  pid_t Child = ::fork();
  if (char Byte; Child == 0)
    ::_exit(::close(Ends[1]) + int(::read(Ends[0], &Byte, 1)));
  rlimit NoCore{};
  ::setrlimit(RLIMIT_CORE, &NoCore);
  int Code = Child > 0 && canReadMemory() &&
                     Tracee(Child).seize(/*FollowsChildren=*/false)
                 ? 0
                 : errno;
  ::close(Ends[1]);
  ::waitpid(Child, nullptr, 0);
  return Code;
}

Error trySoftSource() {
  if (Error Err = checkSchedStat())
    return Err;
  pid_t Tracer = ::fork();
  if (Tracer == 0)
    ::_exit(traceOwnChild());
  int Status = 0;
  if (Tracer < 0 ||
      llvm::sys::RetryAfterSignal(-1, ::waitpid, Tracer, &Status, 0) < 0)
    return failErrno(errno, "cannot try ptrace");
  if (!Status)
    return Error::success();
  return failErrno(
      WIFEXITED(Status) ? WEXITSTATUS(Status) : EPERM, "cannot use ptrace",
      "allow it, as with 'docker run --cap-add=SYS_PTRACE'; or use '" +
          Setting::Instrumenting + "'");
}

Expected<std::vector<pid_t>> checkTraceable(const TraceTarget &Targets) {
  if (!canReadMemory())
    return failErrno(
        errno, "cannot read memory with process_vm_readv",
        "in a container, allow it: docker run --cap-add=SYS_PTRACE\nor use " +
            Setting::Source + "=step, which is slower");
  std::vector<pid_t> Pids;
  for (pid_t Given : Targets.Tasks.Pids)
    if (Error Err = checkProcess(Given).moveInto(Pids.emplace_back()))
      return Err;
  if (!Targets.recordsProgram())
    return Pids;
  pid_t Child = Targets.Program->pid();
  if (int Code = trySeize(Child))
    return cannotTrace("'" + Targets.Program->name() + "'", Child, Code,
                       /*IsChild=*/true);
  return std::vector{Child};
}

Error launchTraced(Workload &Program) {
  Tracee Child(Program.pid());
  if (!Child.seize(/*FollowsChildren=*/true)) {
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

} // namespace zbrs
