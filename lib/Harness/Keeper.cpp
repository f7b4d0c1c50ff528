//===- Keeper.cpp - Holds a server's processes together -------------------===//

#include "Keeper.h"

#include "zbrs/Support/FileDescriptor.h"
#include "zbrs/Support/LLVM.h"

#include "llvm/ADT/StringExtras.h"

#include <csignal>
#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

namespace zbrs {

namespace {

/// Allocates nothing, as it runs in the child of a threaded process.
class Keeper {
public:
  Keeper(int Socket, pid_t Server) : Socket(Socket), Server(Server) {}

  KeeperReport run();

private:
  bool reap();
  bool awaitRequest();
  void signalChildren(int Signal);
  void stopAll();

  int Socket;
  pid_t Server;
  KeeperReport Report;
  /// To many a server, a second SIGTERM means to drop its work.
  llvm::SmallVector<pid_t, 1024> Told;
};

} // namespace

/// Returns whether any child is left.
bool Keeper::reap() {
  int Status = 0;
  pid_t Pid;
  while ((Pid = ::waitpid(-1, &Status, WNOHANG)) > 0)
    if (Pid == Server) {
      Report.Status = Status;
      Server = 0;
    }
  return Pid == 0;
}

/// Returns false if the server ends first. To detach itself is not to end.
bool Keeper::awaitRequest() {
  sigset_t Children;
  sigemptyset(&Children);
  sigaddset(&Children, SIGCHLD);
  FileDescriptor Ends(::signalfd(-1, &Children, SFD_NONBLOCK));
  std::array<pollfd, 2> Watched{{{Socket, POLLIN, 0}, {Ends.get(), POLLIN, 0}}};
  while (reap() && !Report.Status) {
    if (Watched[0].revents)
      return true;
    ::poll(Watched.data(), Watched.size(), -1);
    for (signalfd_siginfo Info; ::read(Ends.get(), &Info, sizeof(Info)) > 0;)
      continue;
  }
  return false;
}

void Keeper::signalChildren(int Signal) {
  std::array<char, 8192> Text;
  FileDescriptor List(::open("/proc/thread-self/children", O_RDONLY));
  ssize_t Size = ::read(List.get(), Text.data(), Text.size());
  // A number that is cut short would be another process's.
  StringRef Rest(Text.data(), std::max<ssize_t>(Size, 0));
  for (pid_t Pid; !Rest.consumeInteger(10, Pid) && Rest.consume_front(" ");)
    if (Signal == SIGKILL) {
      ::kill(Pid, Signal);
    } else if (::getpgid(Pid) != ::getpid() && !llvm::is_contained(Told, Pid) &&
               Told.size() < Told.capacity()) {
      Told.push_back(Pid);
      ::kill(Pid, Signal);
    }
}

void Keeper::stopAll() {
  using Clock = std::chrono::steady_clock;
  Clock::time_point Start = Clock::now();
  // The group too, for a script that starts the server and waits.
  ::kill(0, SIGTERM);
  while (reap() && Clock::now() - Start < 2 * ShutdownTime) {
    Report.WasKilled = Clock::now() - Start > ShutdownTime;
    signalChildren(Report.WasKilled ? SIGKILL : SIGTERM);
    ::poll(nullptr, 0, 5);
  }
}

KeeperReport Keeper::run() {
  Report.EndedEarly = !awaitRequest();
  stopAll();
  ::getrusage(RUSAGE_CHILDREN, &Report.Usage);
  return Report;
}

template <typename T> static void sendValue(int Socket, const T &Value) {
  // If the other end has gone, no one is left to tell.
  std::ignore = writeAll(
      Socket, {reinterpret_cast<const uint8_t *>(&Value), sizeof(Value)});
}

bool forkUnderKeeper(int Socket) {
  sigset_t All, Earlier;
  sigfillset(&All);
  ::sigprocmask(SIG_SETMASK, &All, &Earlier);
  // In a session of its own, Ctrl-C reaches only the load.
  if (::setsid() < 0 || ::prctl(PR_SET_CHILD_SUBREAPER, 1) != 0)
    return false;
  pid_t Server = ::fork();
  if (Server <= 0)
    return Server == 0 && ::sigprocmask(SIG_SETMASK, &Earlier, nullptr) == 0 &&
           ::prctl(PR_SET_PDEATHSIG, SIGKILL) == 0;

  // Others wait for the end of the pipes that the fork has copied.
  Socket = ::dup2(Socket, STDERR_FILENO + 1);
  ::closefrom(Socket + 1);
  sendValue(Socket, Server);
  sendValue(Socket, Keeper(Socket, Server).run());
  ::kill(0, SIGKILL);
  ::_exit(0);
}

} // namespace zbrs
