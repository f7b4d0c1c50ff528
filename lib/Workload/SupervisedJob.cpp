//===- SupervisedJob.cpp - Ends a job's processes with the job ------------===//

#include "zbrs/Workload/SupervisedJob.h"

#include "Reaper.h"

#include "zbrs/Support/Failure.h"
#include "zbrs/Support/FileDescriptor.h"

#include <array>
#include <csignal>
#include <poll.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

namespace zbrs {

/// Forwards signals to the reaper until it reports the job's wait status.
static int awaitJob(int Socket, int Signals) {
  std::array<pollfd, 2> Watched{{{Socket, POLLIN, 0}, {Signals, POLLIN, 0}}};
  while (!Watched[0].revents) {
    ::poll(Watched.data(), Watched.size(), -1);
    for (signalfd_siginfo Info; ::read(Signals, &Info, sizeof(Info)) > 0;)
      sendValue(Socket, ReaperSignal{int(Info.ssi_signo), pid_t(Info.ssi_pid)});
  }
  ReaperReport Report;
  return receiveValue(Socket, Report) ? Report.Status : SIGKILL;
}

Expected<std::optional<int>> forkSupervisedJob() {
  std::array<int, 2> Ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, Ends.data()) != 0)
    return failErrno(errno, "cannot make a socket pair", "raise 'ulimit -n'");
  FileDescriptor Ours(Ends[0]), Theirs(Ends[1]);
  sigset_t Forwarded, Earlier;
  sigemptyset(&Forwarded);
  for (int Signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2})
    sigaddset(&Forwarded, Signal);
  FileDescriptor Signals(::signalfd(-1, &Forwarded, SFD_NONBLOCK));
  if (!Signals)
    return failErrno(errno, "cannot wait for signals", "raise 'ulimit -n'");
  std::signal(SIGCHLD, SIG_DFL); // SIG_IGN would discard the wait status.
  ::sigprocmask(SIG_BLOCK, &Forwarded, &Earlier);

  pid_t Pid = ::fork();
  if (Pid == 0)
    Ours = {};
  if (Pid < 0 || (Pid == 0 && !forkUnderReaper(Theirs.get(), ReapedChild::Job)))
    return failErrno(errno, "cannot start a process", "raise 'ulimit -u'");
  if (Pid == 0) {
    ::sigprocmask(SIG_SETMASK, &Earlier, nullptr);
    return std::nullopt;
  }
  Theirs = {};
  pid_t Job = 0;
  int Status = receiveValue(Ours.get(), Job)
                   ? awaitJob(Ours.get(), Signals.get())
                   : W_EXITCODE(1, 0);
  llvm::sys::RetryAfterSignal(-1, ::waitpid, Pid, nullptr, 0);
  return Status;
}

} // namespace zbrs
