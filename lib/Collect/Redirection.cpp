//===- Redirection.cpp - Makes system calls find other files --------------===//

#include "zbrs/Collect/Redirection.h"

#include "zbrs/Support/FileDescriptor.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Errno.h"

#include <csignal>
#include <cstdio>
#include <elf.h>
#include <fcntl.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

namespace zbrs {

namespace {

struct PathCall {
  uint32_t Number;
  Redirection::Call Kind;
  /// Whether the path is the second argument, after a directory's descriptor.
  bool HasDirectory;
};

constexpr PathCall PathCalls[] = {
#ifdef __x86_64__
    {SYS_open, Redirection::Call::Open, false},
    {SYS_readlink, Redirection::Call::ReadLink, false},
#endif
    {SYS_openat, Redirection::Call::Open, true},
    {SYS_openat2, Redirection::Call::Open, true},
    {SYS_execve, Redirection::Call::Exec, false},
    {SYS_execveat, Redirection::Call::Exec, true},
    {SYS_readlinkat, Redirection::Call::ReadLink, true}};

/// A thread that has stopped at the start or the end of one of PathCalls.
class StoppedCall {
public:
  explicit StoppedCall(pid_t Tid) : Tid(Tid) { transfer(PTRACE_GETREGSET); }

  /// Returns whether the path was replaced. If so, call restore() at the end of
  /// the system call, since the program may rely on the register.
  bool redirect(std::span<const Redirection> Rules);
  void restore();

private:
  using Word = unsigned long long;
#ifdef __x86_64__
  Word &argument(bool Second) { return Second ? Regs.rsi : Regs.rdi; }
  Word number() const { return Regs.orig_rax; }
  Word stack() const { return Regs.rsp; }
#else
  Word &argument(bool Second) { return Regs.regs[Second]; }
  Word number() const { return Regs.regs[8]; }
  Word stack() const { return Regs.sp; }
#endif

  void transfer(__ptrace_request Request) {
    iovec All{&Regs, sizeof(Regs)};
    ::ptrace(Request, Tid, long(NT_PRSTATUS), &All);
  }
  FileDescriptor openOwn(const char *Name, int Flags) const;
  bool findFile(const PathCall &Call, const char *Path, struct stat &Status);

  pid_t Tid;
  user_regs_struct Regs{};
};

} // namespace

static const PathCall *findPathCall(uint64_t Number) {
  const PathCall *Found =
      std::ranges::find(PathCalls, Number, &PathCall::Number);
  return Found == std::end(PathCalls) ? nullptr : Found;
}

/// Opens an entry of the thread's directory in /proc.
FileDescriptor StoppedCall::openOwn(const char *Name, int Flags) const {
  char Path[64];
  std::snprintf(Path, sizeof(Path), "/proc/%d/%s", Tid, Name);
  return FileDescriptor(::open(Path, Flags));
}

/// Resolves \p Path as the thread would.
bool StoppedCall::findFile(const PathCall &Call, const char *Path,
                           struct stat &Status) {
  StringRef Rest = Path;
  char Start[32] = "cwd";
  if (Rest.consume_front("/proc/self/"))
    std::strcpy(Start, ".");
  else if (Rest.starts_with("/"))
    return ::stat(Path, &Status) == 0;
  else if (Call.HasDirectory && int(argument(false)) != AT_FDCWD)
    std::snprintf(Start, sizeof(Start), "fd/%d", int(argument(false)));
  const char *Relative = Rest.begin(); // The tail of Path, with its NUL.
  return ::fstatat(openOwn(Start, O_PATH).get(), Relative, &Status, 0) == 0;
}

bool StoppedCall::redirect(std::span<const Redirection> Rules) {
  const PathCall *Call = findPathCall(number());
  if (!Call)
    return false;
  Word &Pointer = argument(Call->HasDirectory);
  FileDescriptor Memory = openOwn("mem", O_RDWR);
  char Path[PATH_MAX + 1] = "";
  struct stat Status{};
  if (::pread(Memory.get(), Path, PATH_MAX, off_t(Pointer)) <= 0 ||
      !findFile(*Call, Path, Status))
    return false;
  auto Rule = llvm::find_if(Rules, [&](const Redirection &Each) {
    return Each.In == Call->Kind && Each.Device == Status.st_dev &&
           Each.Inode == Status.st_ino;
  });
  // A process that outlives the job finds the original again.
  if (Rule == Rules.end() || ::access(Rule->NewPath.c_str(), F_OK) != 0)
    return false;

  // The new path goes below the red zone, with the old pointer before it.
  constexpr size_t RedZone = 128;
  size_t Size = Rule->NewPath.size() + 1;
  auto Place = off_t(stack() - RedZone - Size);
  if (::pwrite(Memory.get(), Rule->NewPath.c_str(), Size, Place) < 0 ||
      ::pwrite(Memory.get(), &Pointer, sizeof(Word),
               Place - off_t(sizeof(Word))) < 0)
    return false;
  Pointer = Place;
  transfer(PTRACE_SETREGSET);
  return true;
}

void StoppedCall::restore() {
  const PathCall *Call = findPathCall(number());
#ifdef __aarch64__
  // The result has taken the place of the first argument.
  if (Call && !Call->HasDirectory)
    return;
#endif
  if (!Call)
    return;
  Word &Pointer = argument(Call->HasDirectory);
  Pointer = ::ptrace(PTRACE_PEEKDATA, Tid, Pointer - sizeof(Word), nullptr);
  transfer(PTRACE_SETREGSET);
}

[[noreturn]] static void serveTracees(std::span<const Redirection> Rules) {
  int Status = 0;
  for (pid_t Tid; (Tid = ::waitpid(-1, &Status, __WALL)) > 0;) {
    if (!WIFSTOPPED(Status))
      continue;
    int Event = Status >> 16, Signal = WSTOPSIG(Status);
    __ptrace_request Resume = PTRACE_CONT;
    bool IsCallEnd = Signal == (SIGTRAP | 0x80);
    if (IsCallEnd)
      StoppedCall(Tid).restore();
    else if (Event == PTRACE_EVENT_SECCOMP && StoppedCall(Tid).redirect(Rules))
      Resume = PTRACE_SYSCALL;
    else if (Event == PTRACE_EVENT_STOP && Signal != SIGTRAP)
      Resume = PTRACE_LISTEN; // Job control has stopped the process.
    ::ptrace(Resume, Tid, nullptr, long(Event || IsCallEnd ? 0 : Signal));
  }
  ::_exit(0);
}

/// Reports to \p Result whether \p Root can be traced, and then traces it.
[[noreturn]] static void becomeTracer(pid_t Root, int Result,
                                      std::span<const Redirection> Rules) {
  sigset_t All;
  ::sigfillset(&All);
  ::sigprocmask(SIG_SETMASK, &All, nullptr);
  ::setsid();
  // Without a tracer the filter would fail every call, hence EXITKILL.
  constexpr long Options = PTRACE_O_TRACESECCOMP | PTRACE_O_TRACESYSGOOD |
                           PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK |
                           PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC |
                           PTRACE_O_EXITKILL;
  int Code = ::ptrace(PTRACE_SEIZE, Root, nullptr, Options) == 0 ? 0 : errno;
  if (::write(Result, &Code, sizeof(Code)) < 0)
    ::_exit(1);
  // The readers of the workload's pipes wait until every writer has closed.
  if (::syscall(SYS_close_range, 0, ~0U, 0) != 0)
    for (long Each = ::sysconf(_SC_OPEN_MAX); Each--;)
      ::close(int(Each));
  serveTracees(Rules);
}

static bool startTracer(std::span<const Redirection> Rules) {
  int Ends[2];
  if (::pipe2(Ends, O_CLOEXEC) != 0)
    return false;
  FileDescriptor Reading(Ends[0]), Writing(Ends[1]);
  // Yama otherwise lets only an ancestor trace.
  ::prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
  // Fork twice, so that the workload has no child that it did not start.
  pid_t Root = ::getpid(), Middle = ::fork();
  if (Middle == 0) {
    if (::fork() == 0)
      becomeTracer(Root, Writing.get(), Rules);
    ::_exit(0);
  }
  Writing = {};
  if (Middle > 0)
    llvm::sys::RetryAfterSignal(-1, ::waitpid, Middle, nullptr, 0);
  int Code = EAGAIN;
  llvm::sys::RetryAfterSignal(-1, ::read, Reading.get(), &Code, sizeof(Code));
  ::prctl(PR_SET_PTRACER, 0);
  errno = Code;
  return !Code;
}

static bool installFilter() {
#ifdef __x86_64__
  constexpr uint32_t Architecture = AUDIT_ARCH_X86_64;
#else
  constexpr uint32_t Architecture = AUDIT_ARCH_AARCH64;
#endif
  constexpr uint8_t Count = std::size(PathCalls);
  sock_filter Code[Count + 5] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, arch)),
      BPF_JUMP(BPF_JMP | BPF_JEQ, Architecture, 0, Count + 1),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr))};
  for (uint8_t I = 0; I < Count; ++I)
    Code[3 + I] =
        BPF_JUMP(BPF_JMP | BPF_JEQ, PathCalls[I].Number, uint8_t(Count - I), 0);
  Code[Count + 3] = BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW);
  Code[Count + 4] = BPF_STMT(BPF_RET, SECCOMP_RET_TRACE);
  sock_fprog Program{std::size(Code), Code};
  // Before Linux 5.16 a filter also turns on mitigations, which slow the code.
  auto Install = [&] {
    return ::syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
                     SECCOMP_FILTER_FLAG_SPEC_ALLOW, &Program) == 0;
  };
  return Install() ||
         (::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && Install());
}

bool enterRedirections(std::span<const Redirection> Rules) {
  return startTracer(Rules) && installFilter();
}

} // namespace zbrs
