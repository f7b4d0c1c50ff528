//===- Subprocess.cpp - Starts a program, without a shell -----------------===//

#include "zbrs/Support/Subprocess.h"

#include "zbrs/Support/ShellQuote.h"

#include "llvm/Support/Errno.h"

#include <sys/socket.h>
#include <unistd.h>

namespace zbrs {

using llvm::sys::RetryAfterSignal;

[[noreturn]] static void runChild(int Channel, const char *Program, char **Argv,
                                  llvm::function_ref<bool()> Prepare) {
  auto Report = [&](int Code) {
    ::send(Channel, &Code, sizeof(Code), MSG_NOSIGNAL);
  };
  if (!Prepare || Prepare()) {
    Report(0);
    if (char Go; RetryAfterSignal(-1, ::read, Channel, &Go, 1) == 1)
      ::execvp(Program, Argv);
  }
  Report(errno);
  ::_exit(1);
}

Expected<Subprocess> Subprocess::hold(std::vector<std::string> Command,
                                      llvm::function_ref<bool()> Prepare,
                                      const std::string &Program) {
  std::vector<char *> Argv(Command.size() + 1);
  for (size_t I = 0; I < Command.size(); ++I)
    Argv[I] = Command[I].data();

  int Ends[2];
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, Ends) != 0)
    return failErrno(errno, "cannot make a socket pair", "raise 'ulimit -n'");
  FileDescriptor Ours(Ends[0]), Theirs(Ends[1]);

  pid_t Pid = ::fork();
  if (Pid < 0)
    return failErrno(errno, "cannot start a process", "raise 'ulimit -u'");
  if (Pid == 0) {
    Ours = {};
    runChild(Theirs.get(), Program.empty() ? Argv[0] : Program.c_str(),
             Argv.data(), Prepare);
  }
  Theirs = {};
  Subprocess Child(Pid, Command.front(), std::move(Ours));
  RetryAfterSignal(-1, ::read, Child.Channel.get(), &Child.LaunchError,
                   sizeof(int));
  return Child;
}

void Subprocess::release() { ::send(Channel.get(), "", 1, MSG_NOSIGNAL); }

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

Error Subprocess::checkLaunch() {
  if (!LaunchError)
    RetryAfterSignal(-1, ::read, Channel.get(), &LaunchError, sizeof(int));
  if (!LaunchError)
    return Error::success();
  return fail(LaunchError == ENOENT ? FailureKind::CommandNotFound
                                    : FailureKind::CommandNotExecutable,
              "cannot run '" + Name + "': " + llvm::sys::StrError(LaunchError),
              launchRemedy(Name, LaunchError));
}

} // namespace zbrs
