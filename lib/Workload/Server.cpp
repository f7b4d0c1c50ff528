//===- Server.cpp - A server that runs for one load -----------------------===//

#include "zbrs/Workload/Server.h"

#include "Reaper.h"

#include "llvm/Support/Errno.h"

#include <csignal>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>

namespace zbrs {

Expected<Server> Server::start(ProcessSetup Setup) {
  std::array<int, 2> Ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, Ends.data()) != 0)
    return failErrno(errno, "cannot make a socket pair", "raise 'ulimit -n'");
  FileDescriptor Ours(Ends[0]), Theirs(Ends[1]);
  Setup.ReadsInput = false;
  Expected<Subprocess> Child = holdProcess(Setup, [&] {
    return forkUnderReaper(Theirs.get(), ReapedChild::Server);
  });
  if (!Child)
    return Child.takeError();
  Theirs = {};
  Server Started(Child->pid(), std::move(Ours));
  if (pid_t Pid; receiveValue(Started.Socket.get(), Pid) && Setup.OnHeld)
    Setup.OnHeld(Pid);
  Child->release();
  if (Error Err = Child->checkLaunch())
    return Err;
  return Started;
}

bool Server::hasEnded() const {
  pollfd Polled{Socket.get(), POLLIN, 0};
  return ::poll(&Polled, 1, 0) > 0;
}

ServerEnd Server::stop() {
  if (!Socket)
    return {};
  ::shutdown(Socket.get(), SHUT_WR);
  ReaperReport Report;
  if (!receiveValue(Socket.get(), Report))
    Report = {.Status = SIGKILL, .EndedEarly = true};
  Socket = {};
  llvm::sys::RetryAfterSignal(-1, ::waitpid, Root, nullptr, 0);
  ServerEnd End{ProcessEnd::from(Report.Status, Report.Usage),
                Report.EndedEarly};
  End.WasStopped = Report.WasKilled;
  return End;
}

} // namespace zbrs
