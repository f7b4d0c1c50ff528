//===- Reaper.cpp - Holds a tree of processes together --------------------===//

#include "Reaper.h"

#include "zbrs/Support/FileDescriptor.h"
#include "zbrs/Support/LLVM.h"
#include "zbrs/Support/SignalRelay.h"

#include "llvm/ADT/StringExtras.h"

#include <csignal>
#include <cstdio>
#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

namespace zbrs {

constexpr const char *ReaperName = "zbrs-reaper";

namespace {

/// Allocates nothing, as it runs in the child of a threaded process.
class Reaper {
public:
  Reaper(int Socket, pid_t Child, ReapedChild Kind)
      : Socket(Socket), Child(Child), Kind(Kind) {}

  ReaperReport run();

private:
  bool reap();
  bool awaitRequest();
  void signalChildren(int Signal);
  void stopAll(std::chrono::milliseconds Grace);

  int Socket;
  pid_t Child; ///< The first child, or 0 once it has been reaped.
  ReapedChild Kind;
  bool HasForwardedTerm = false;
  ReaperReport Report;
  /// Pids already sent SIGTERM. A second one makes many servers drop work.
  llvm::SmallVector<pid_t, 1024> Told;
};

} // namespace

/// Reaps all children that have exited. Returns whether any child is left.
bool Reaper::reap() {
  int Status = 0;
  pid_t Pid;
  while ((Pid = ::waitpid(-1, &Status, WNOHANG)) > 0)
    if (Pid == Child) {
      Report.Status = Status;
      Child = 0;
    }
  return Pid == 0;
}

/// Forwards signals until the socket closes (true) or the child ends (false). A
/// server that daemonises has not ended.
bool Reaper::awaitRequest() {
  sigset_t Children;
  sigemptyset(&Children);
  sigaddset(&Children, SIGCHLD);
  FileDescriptor Ends(::signalfd(-1, &Children, SFD_NONBLOCK));
  std::array<pollfd, 2> Watched{{{Socket, POLLIN, 0}, {Ends.get(), POLLIN, 0}}};
  while (reap() && (Kind == ReapedChild::Job ? Child != 0 : !Report.Status)) {
    if (Watched[0].revents) {
      ReaperSignal Signal;
      if (!receiveValue(Socket, Signal))
        return true;
      HasForwardedTerm |= Signal.Number == SIGTERM;
      if (Child)
        forwardSignal(Child, Signal.Number, Signal.Sender);
    }
    ::poll(Watched.data(), Watched.size(), -1);
    for (signalfd_siginfo Info; ::read(Ends.get(), &Info, sizeof(Info)) > 0;)
      continue;
  }
  return false;
}

static bool isReaper(pid_t Pid) {
  std::array<char, 32> Path, Name{};
  std::snprintf(Path.data(), Path.size(), "/proc/%d/comm", Pid);
  FileDescriptor File(::open(Path.data(), O_RDONLY));
  return ::read(File.get(), Name.data(), Name.size() - 1) > 0 &&
         StringRef(Name.data()).rtrim() == ReaperName;
}

void Reaper::signalChildren(int Signal) {
  std::array<char, 8192> Text;
  FileDescriptor List(::open("/proc/thread-self/children", O_RDONLY));
  ssize_t Size = ::read(List.get(), Text.data(), Text.size());
  // Require a space after each pid: a truncated pid would name another process.
  StringRef Rest(Text.data(), std::max<ssize_t>(Size, 0));
  for (pid_t Pid; !Rest.consumeInteger(10, Pid) && Rest.consume_front(" ");) {
    // Spare a server's reaper, which exits after the server's grace period.
    if (Kind == ReapedChild::Job && isReaper(Pid))
      continue;
    if (Signal == SIGKILL) {
      ::kill(Pid, Signal);
    } else if (::getpgid(Pid) != ::getpid() && !llvm::is_contained(Told, Pid) &&
               Told.size() < Told.capacity()) {
      Told.push_back(Pid);
      ::kill(Pid, Signal);
    }
  }
}

void Reaper::stopAll(std::chrono::milliseconds Grace) {
  using Clock = std::chrono::steady_clock;
  Clock::time_point Start = Clock::now();
  // Signal the process group too, to reach a server below a waiting script.
  ::kill(0, SIGTERM);
  while (reap() && Clock::now() - Start < 2 * ShutdownTime) {
    Report.WasKilled = Clock::now() - Start > Grace;
    signalChildren(Report.WasKilled ? SIGKILL : SIGTERM);
    ::poll(nullptr, 0, 5);
  }
}

ReaperReport Reaper::run() {
  Report.EndedEarly = !awaitRequest();
  bool WasKilled = !Report.EndedEarly || (WIFSIGNALED(Report.Status) &&
                                          WTERMSIG(Report.Status) == SIGKILL);
  if (Kind == ReapedChild::Job && WasKilled) {
    // The job was killed outright, so its processes get only a short grace.
    if (Child)
      ::kill(Child, SIGKILL);
    stopAll(std::chrono::milliseconds(200));
  } else if (Kind == ReapedChild::Server || HasForwardedTerm ||
             WIFSIGNALED(Report.Status)) {
    stopAll(ShutdownTime);
  }
  ::getrusage(RUSAGE_CHILDREN, &Report.Usage);
  return Report;
}

bool forkUnderReaper(int Socket, ReapedChild Kind) {
  sigset_t All, Earlier;
  sigfillset(&All);
  ::sigprocmask(SIG_SETMASK, &All, &Earlier);
  // With the server in a session of its own, Ctrl-C reaches only the load.
  if ((Kind == ReapedChild::Server && ::setsid() < 0) ||
      ::prctl(PR_SET_CHILD_SUBREAPER, 1) != 0)
    return false;
  pid_t Child = ::fork();
  if (Child <= 0)
    return Child == 0 && ::sigprocmask(SIG_SETMASK, &Earlier, nullptr) == 0 &&
           ::prctl(PR_SET_PDEATHSIG, SIGKILL) == 0;

  // The reaper must survive a SIGKILL aimed at the job's process group or name.
  if (Kind == ReapedChild::Job)
    ::setsid();
  ::prctl(PR_SET_NAME, ReaperName);
  // Close inherited descriptors, or readers of those pipes would never see EOF.
  Socket = ::dup2(Socket, STDERR_FILENO + 1);
  ::closefrom(Socket + 1);
  sendValue(Socket, Child);
  sendValue(Socket, Reaper(Socket, Child, Kind).run());
  if (Kind == ReapedChild::Server)
    ::kill(0, SIGKILL);
  ::_exit(0);
}

} // namespace zbrs
