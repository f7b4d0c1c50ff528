//===- Access.cpp - What the kernel lets this process sample --------------===//

#include "zbrs/Pmu/Access.h"

#include "KernelFile.h"

#include "zbrs/Pmu/OpenEvent.h"

#include "llvm/Support/Errno.h"

#include <array>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

namespace zbrs {

/// Returns the errno, or 0 if the event opens.
static int tryOpen(perf_event_attr Attr, pid_t Pid, int Cpu) {
  Attr.disabled = true;
  return openEvent(Attr, Pid, Cpu) ? 0 : errno;
}

/// Tries an event that counts nothing.
static int tryOpen(Reach Wanted) {
  perf_event_attr Attr{};
  Attr.type = PERF_TYPE_SOFTWARE;
  Attr.config = PERF_COUNT_SW_DUMMY;
  Attr.exclude_kernel = Wanted != Reach::Kernel;
  Attr.exclude_hv = true;
  return Wanted == Reach::AllTasks ? tryOpen(Attr, -1, ::sched_getcpu())
                                   : tryOpen(Attr, 0, -1);
}

/// A seccomp filter may kill the caller rather than fail the call, as
/// systemd's do. So a child goes first.
static bool survivesOpen() {
  std::array<int, 2> Ends{};
  if (::pipe(Ends.data()) != 0)
    return false;
  FileDescriptor Reader(Ends[0]);
  FileDescriptor Writer(Ends[1]);
  char Alive = 0;
  pid_t Child = ::fork();
  if (Child == 0) {
    ::prctl(PR_SET_DUMPABLE, 0);
    tryOpen(Reach::OwnTasks);
    ::_exit(::write(Writer.get(), &Alive, 1) != 1);
  }
  Writer = FileDescriptor();
  bool Survived =
      llvm::sys::RetryAfterSignal(-1, ::read, Reader.get(), &Alive, 1) == 1;
  if (Child > 0)
    ::waitpid(Child, nullptr, 0);
  return Survived;
}

static std::optional<int> readSetting(StringRef Name) {
  int Value = 0;
  std::string Text = readKernelFile("/proc/sys/kernel/perf_event_" + Name);
  if (StringRef(Text).getAsInteger(10, Value))
    return std::nullopt;
  return Value;
}

Access probeAccess() {
  Access Rights;
  Rights.Paranoid = readSetting("paranoid");
  if (std::optional<int> Rate = readSetting("max_sample_rate"))
    Rights.MaxFrequency = *Rate;
  if (std::optional<int> Allowance = readSetting("mlock_kb"))
    Rights.RingAllowance = *Allowance;
  if (rlimit Limit{}; ::getrlimit(RLIMIT_MEMLOCK, &Limit) == 0 &&
                      Limit.rlim_cur != RLIM_INFINITY)
    Rights.LockedMemoryLimit = Limit.rlim_cur / 1024;
  Rights.HasSeccompFilter =
      findField(readKernelFile("/proc/self/status"), "Seccomp") == "2";

  bool MayTry = !Rights.HasSeccompFilter || survivesOpen();
  Rights.OwnTasksError = MayTry ? tryOpen(Reach::OwnTasks) : EPERM;
  Rights.KernelError = MayTry ? tryOpen(Reach::Kernel) : EPERM;
  Rights.AllTasksError = MayTry ? tryOpen(Reach::AllTasks) : EPERM;
  return Rights;
}

/// \p Level is the highest paranoid level that permits \p Action.
static Error explainDenial(const Access &Rights, int Code, StringRef Action,
                           int Level) {
  if (Code == EACCES && Rights.Paranoid > Level)
    return fail(
        formatv("kernel.perf_event_paranoid is {0}, which forbids {1}",
                *Rights.Paranoid, Action),
        formatv("run 'sudo sysctl kernel.perf_event_paranoid={0}', or record "
                "as root",
                Level));
  if (Code == ENOSYS && !Rights.Paranoid)
    return fail("this kernel has no perf events",
                "boot one that was built with CONFIG_PERF_EVENTS");
  if (Code != EPERM && Code != EACCES && Code != ENOSYS)
    return failErrno(Code, "the kernel refuses " + Action);
  if (Rights.HasSeccompFilter)
    return fail("a seccomp filter blocks perf_event_open",
                "allow the call: 'docker run --cap-add=PERFMON', or "
                "'SystemCallFilter=perf_event_open' in a systemd unit");
  return failErrno(Code, "a security policy forbids " + Action,
                   "look for an SELinux or AppArmor denial in the audit log");
}

Error Access::require(Reach Wanted) const {
  // The widest reach comes first, as its remedy covers the others.
  if (Wanted == Reach::AllTasks && AllTasksError)
    return explainDenial(*this, AllTasksError, "sampling a whole CPU", 0);
  if (Wanted == Reach::Kernel && KernelError)
    return explainDenial(*this, KernelError, "sampling the kernel", 1);
  if (OwnTasksError)
    return explainDenial(*this, OwnTasksError, "sampling", 2);
  return Error::success();
}

bool seesKernel(const perf_event_attr &Attr) {
  return !Attr.exclude_kernel ||
         (Attr.branch_sample_type &
          (PERF_SAMPLE_BRANCH_KERNEL | PERF_SAMPLE_BRANCH_HV));
}

static Error explainPermission(int Code, const perf_event_attr &Attr, pid_t Pid,
                               const Access &Rights) {
  Reach Needed = seesKernel(Attr) ? Reach::Kernel : Reach::OwnTasks;
  if (Error Err = Rights.require(Pid == -1 ? Reach::AllTasks : Needed))
    return Err;
  if (Code == EACCES && Pid > 0)
    return fail(formatv("this user may not observe process {0}", Pid),
                "record as the user that it runs as, or as root");
  return explainDenial(Rights, Code, "this event", INT_MAX);
}

static Error explainCode(int Code, const perf_event_attr &Attr, pid_t Pid,
                         const Access &Rights) {
  const std::string SeeCheck =
      "'" + Setting::MachineCheck + "' shows what this machine offers";
  switch (Code) {
  case EACCES:
  case EPERM:
  case ENOSYS:
    return explainPermission(Code, Attr, Pid, Rights);
  case ENOENT:
  case ENODEV:
    return fail("no PMU of the running kernel counts it", SeeCheck);
  case EOPNOTSUPP:
    return fail(Attr.sample_type & PERF_SAMPLE_BRANCH_STACK
                    ? "the PMU cannot record such a branch stack"
                    : "the PMU cannot sample it in this way",
                SeeCheck);
  case EBUSY:
    return fail("another program holds the PMU",
                "stop the other profiler or tracer");
  case EMFILE:
    return fail("too many files are open",
                "each thread takes one for each CPU: raise 'ulimit -n'");
  case ESRCH:
    return fail(formatv("there is no process {0}", Pid),
                "it may have ended; 'ps' lists those that run");
  case EINVAL:
    if (Attr.freq && Attr.sample_freq > Rights.MaxFrequency)
      return fail(formatv("the kernel has lowered its limit to {0} samples a "
                          "second",
                          Rights.MaxFrequency),
                  formatv("use {1} {0} or less", Rights.MaxFrequency,
                          Setting::Frequency));
    return fail("the kernel rejects its attributes",
                "try a longer period, or leave out " + Setting::Event + ", " +
                    Setting::Period + " and " + Setting::BranchFilter + "; " +
                    Setting::DryRun + " prints the attributes");
  default:
    return failErrno(Code, "perf_event_open");
  }
}

Error explainOpenFailure(int Code, const PlannedEvent &Event, pid_t Pid,
                         const Access &Rights) {
  return locate("cannot open '" + Event.Name + "'",
                explainCode(Code, Event.Attr, Pid, Rights));
}

Error tryEvent(const PlannedEvent &Event, const Access &Rights) {
  pid_t Pid = Event.IsPerCpuOnly ? -1 : 0;
  int Cpu = Event.Cpus.empty() ? ::sched_getcpu() : int(Event.Cpus.front());
  int Code = tryOpen(Event.Attr, Pid, Cpu);
  return Code ? explainOpenFailure(Code, Event, Pid, Rights) : Error::success();
}

} // namespace zbrs
