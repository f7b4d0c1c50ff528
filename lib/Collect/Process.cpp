//===- Process.cpp - Runs a program, without a shell ----------------------===//

#include "zbrs/Collect/Process.h"

#include "zbrs/Collect/ProcFs.h"
#include "zbrs/Support/SignalRelay.h"

#include "llvm/Support/Errno.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"

#include <chrono>
#include <fcntl.h>
#include <future>
#include <sched.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

namespace zbrs {

using llvm::sys::RetryAfterSignal;

namespace {

/// Made before the fork, as the child of a threaded process must not allocate.
struct IdentityMaps {
  // fakeroot answers for libc's geteuid(), but the kernel wants the true ids.
  std::string User = formatv("{0} {0} 1", ::syscall(SYS_geteuid));
  std::string Group = formatv("{0} {0} 1", ::syscall(SYS_getegid));
};

} // namespace

static bool writeSetting(const char *Path, StringRef Text) {
  FileDescriptor File(::open(Path, O_WRONLY | O_CLOEXEC));
  return File && !writeAll(File.get(), asBytes(Text));
}

static bool enterOverlays(llvm::ArrayRef<Overlay> Mounts,
                          const IdentityMaps &Maps) {
  if (::unshare(CLONE_NEWNS) != 0 &&
      (::unshare(CLONE_NEWUSER | CLONE_NEWNS) != 0 ||
       !writeSetting("/proc/self/setgroups", "deny") ||
       !writeSetting("/proc/self/uid_map", Maps.User) ||
       !writeSetting("/proc/self/gid_map", Maps.Group)))
    return false;
  // A shared mount would carry the overlay back to the rest of the machine.
  return ::mount(nullptr, "/", nullptr, MS_REC | MS_SLAVE, nullptr) == 0 &&
         llvm::all_of(Mounts, [](const Overlay &Mount) {
           return ::mount(Mount.File.c_str(), Mount.Place.c_str(), nullptr,
                          MS_BIND, nullptr) == 0;
         });
}

static std::error_code tryInChild(llvm::function_ref<bool()> Action) {
  pid_t Pid = ::fork();
  if (Pid == 0)
    ::_exit(Action() ? 0 : errno);
  int Status = 0;
  if (Pid < 0 || RetryAfterSignal(-1, ::waitpid, Pid, &Status, 0) != Pid)
    return llvm::errnoAsErrorCode();
  // A sandbox may kill a process for a call that it forbids.
  return {WIFEXITED(Status) ? WEXITSTATUS(Status) : EPERM,
          std::generic_category()};
}

std::error_code tryMount(const Overlay &Mount) {
  IdentityMaps Maps;
  return tryInChild([&] { return enterOverlays(Mount, Maps); });
}

std::error_code tryRedirection() {
  return tryInChild([] { return enterRedirections({}); });
}

static bool redirect(int Descriptor, const char *Path) {
  if (!*Path)
    return true;
  FileDescriptor File(
      ::open(Path, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0600));
  return File && ::dup2(File.get(), Descriptor) >= 0;
}

static double secondsOf(timeval Time) {
  return double(Time.tv_sec) + double(Time.tv_usec) / 1e6;
}

/// Stops each process before it looks for the children, so that none escapes.
void killTree(pid_t Root) {
  ::kill(Root, SIGSTOP);
  for (pid_t Other : proc::listProcesses())
    if (proc::readStatus(Other).ParentPid == Root)
      killTree(Other);
  ::kill(Root, SIGKILL);
}

/// Waits until \p Pid ends, and leaves it to be reaped. Returns whether it had
/// to be killed, for being overdue or for taking no notice of a signal.
static bool watch(pid_t Pid, const ProcessSetup &Setup) {
  using namespace std::chrono;
  auto Start = steady_clock::now();
  std::future<void> End = withSignalsBlocked([Pid] {
    return std::async(std::launch::async, [Pid] {
      siginfo_t Info;
      RetryAfterSignal(-1, ::waitid, P_PID, Pid, &Info, WEXITED | WNOWAIT);
    });
  });
  auto Uninterrupted = Start;
  while (End.wait_for(50ms) == std::future_status::timeout) {
    auto Now = steady_clock::now();
    if (!pendingInterrupt() || Setup.DecidesOnSignals)
      Uninterrupted = Now;
    if (Now - Uninterrupted > ShutdownTime ||
        (Setup.IsOverdue &&
         Setup.IsOverdue(duration<double>(Now - Start).count()))) {
      killTree(Pid);
      return true;
    }
  }
  return false;
}

Expected<Subprocess> holdProcess(const ProcessSetup &Setup,
                                 llvm::function_ref<bool()> Prepare) {
  if (Error Err = checkInterrupt())
    return Err;
  IdentityMaps Maps;
  auto PrepareAll = [&] {
    return (Setup.ReadsInput || redirect(STDIN_FILENO, "/dev/null")) &&
           redirect(STDOUT_FILENO, Setup.Stdout.c_str()) &&
           redirect(STDERR_FILENO, Setup.Stderr.c_str()) &&
           (Setup.Mounts.empty() || enterOverlays(Setup.Mounts, Maps)) &&
           (Setup.Redirections.empty() ||
            enterRedirections(Setup.Redirections)) &&
           Prepare();
  };
  return Subprocess::hold(Setup.Command, PrepareAll, Setup.Program);
}

Expected<ProcessEnd> runProcess(const ProcessSetup &Setup) {
  Expected<Subprocess> Child = holdProcess(
      Setup, [] { return ::prctl(PR_SET_PDEATHSIG, SIGKILL) == 0; });
  if (!Child)
    return Child.takeError();
  pid_t Pid = Child->pid();
  if (Setup.OnHeld)
    Setup.OnHeld(Pid);
  auto Start = std::chrono::steady_clock::now();
  Child->release();
  Error Unlaunched = Child->checkLaunch();

  int Status = 0;
  SignalRelay::setChild(Pid);
  bool WasStopped = watch(Pid, Setup);
  rusage Usage{};
  RetryAfterSignal(-1, ::wait4, Pid, &Status, 0, &Usage);
  SignalRelay::setChild(0);
  std::chrono::duration<double> Took = std::chrono::steady_clock::now() - Start;

  if (Unlaunched)
    return Unlaunched;
  if (Setup.DecidesOnSignals && !Status)
    noteInterrupt(0);
  if (Error Err = checkInterrupt())
    return Err;
  ProcessEnd End = ProcessEnd::from(Status, Usage);
  End.Seconds = Took.count();
  End.WasStopped = WasStopped;
  return End;
}

ProcessEnd ProcessEnd::from(int Status, const rusage &Usage) {
  return {.ExitStatus = WIFEXITED(Status) ? WEXITSTATUS(Status) : 0,
          .Signal = WIFSIGNALED(Status) ? WTERMSIG(Status) : 0,
          .CpuSeconds = secondsOf(Usage.ru_utime) + secondsOf(Usage.ru_stime)};
}

std::string ProcessEnd::describe() const {
  if (WasStopped)
    return formatv("had not ended after {0:F0} s, and was stopped", Seconds);
  if (Signal)
    return formatv("was ended by signal {0} ({1})", Signal,
                   ::strsignal(Signal));
  return formatv("exited with status {0}", ExitStatus);
}

std::string quoteLastWords(StringRef Path) {
  // To read a pipe would take its output from the reader that it has.
  if (!llvm::sys::fs::is_regular_file(Path))
    return "";
  auto File = llvm::MemoryBuffer::getFile(Path);
  return File ? quoteEnd((*File)->getBuffer()) : "";
}

std::string quoteEnd(StringRef Output) {
  constexpr size_t MaxLines = 8, MaxBytes = 2000;
  llvm::SmallVector<StringRef> Lines;
  Output.take_back(MaxBytes).split(Lines, '\n', -1, false);
  std::string Text;
  for (StringRef Line : llvm::ArrayRef(Lines).take_back(MaxLines))
    Text += ("  " + Line + "\n").str();
  return Text.empty() ? "" : "its last words were:\n" + Text;
}

} // namespace zbrs
