//===- Workload.cpp - The command that is recorded ------------------------===//

#include "zbrs/Record/Workload.h"

#include "zbrs/Record/SignalRelay.h"
#include "zbrs/Support/ShellQuote.h"

#include "llvm/Support/Errno.h"

#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

namespace zbrs {

using llvm::sys::RetryAfterSignal;

char LaunchFailure::ID;

[[noreturn]] static void runChild(int Channel, char **Argv) {
  char Go;
  if (RetryAfterSignal(-1, ::read, Channel, &Go, 1) == 1) {
    ::execvp(Argv[0], Argv);
    int Code = errno;
    ::send(Channel, &Code, sizeof(Code), MSG_NOSIGNAL);
  }
  ::_exit(1);
}

Expected<Workload> Workload::hold(std::vector<std::string> Command) {
  std::vector<char *> Argv(Command.size() + 1);
  for (size_t I = 0; I < Command.size(); ++I)
    Argv[I] = Command[I].data();

  int Ends[2];
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, Ends) != 0)
    return failErrno(errno, "cannot make a socket pair", "raise 'ulimit -n'");
  FileDescriptor Ours(Ends[0]);
  FileDescriptor Theirs(Ends[1]);
  pid_t Pid = ::fork();
  if (Pid < 0)
    return failErrno(errno, "cannot start a process", "raise 'ulimit -u'");
  if (Pid == 0) {
    Ours = {};
    runChild(Theirs.get(), Argv.data());
  }
  return Workload(Pid, Command.front(), std::move(Ours));
}

void Workload::release() { ::send(Channel.get(), "", 1, MSG_NOSIGNAL); }

static std::string launchRemedy(const std::string &Name, int Code) {
  bool IsPath = StringRef(Name).contains('/');
  bool Exists = ::access(Name.c_str(), F_OK) == 0;
  if (Code != ENOENT)
    return "name a program for this machine that you may execute; "
           "'chmod +x' gives that permission";
  if (Exists && IsPath)
    return "the file exists, so install the interpreter or loader it names";
  if (Exists)
    return "it is not on PATH; write " + shellQuote("./" + Name);
  return IsPath ? "check the path" : "check the name, or give its full path";
}

Error Workload::checkLaunch() {
  int Code;
  if (RetryAfterSignal(-1, ::read, Channel.get(), &Code, sizeof(Code)) <= 0)
    return Error::success();
  return llvm::make_error<LaunchFailure>(
      Diagnostic{"cannot run '" + Name + "': " + llvm::sys::StrError(Code),
                 launchRemedy(Name, Code)},
      Code == ENOENT ? 127 : 126);
}

void Workload::noteEnd(int Status) {
  WaitStatus = Status;
  SignalRelay::forgetWorkload();
}

void Workload::reap(int Flags) {
  int Status = 0;
  if (RetryAfterSignal(-1, ::waitpid, Pid, &Status, Flags | WUNTRACED) == 0)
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

int shellStatus(int WaitStatus) {
  return WIFSIGNALED(WaitStatus) ? 128 + WTERMSIG(WaitStatus)
                                 : WEXITSTATUS(WaitStatus);
}

} // namespace zbrs
