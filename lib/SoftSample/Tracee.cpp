//===- Tracee.cpp - One thread under ptrace -------------------------------===//

#include "Tracee.h"

#include "zbrs/Collect/ProcFs.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

namespace zbrs {

ProcessMemory::ProcessMemory(pid_t Tid, bool MayWrite)
    : File(::open(proc::path(Tid, "mem").c_str(),
                  (MayWrite ? O_RDWR : O_RDONLY) | O_CLOEXEC)) {}

Bytes ProcessMemory::read(uint64_t Address, std::span<uint8_t> Buffer) const {
  ssize_t Size = ::pread(File.get(), Buffer.data(), Buffer.size(), Address);
  return Buffer.first(std::max<ssize_t>(Size, 0));
}

std::optional<uint64_t> ProcessMemory::readWord(uint64_t Address) const {
  uint64_t Word;
  if (::pread(File.get(), &Word, sizeof(Word), Address) == sizeof(Word))
    return Word;
  return std::nullopt;
}

void ProcessMemory::writeByte(uint64_t Address, uint8_t Value) const {
  std::ignore = ::pwrite(File.get(), &Value, 1, Address);
}

constexpr long BasicOptions = PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEEXEC;

bool Tracee::seize(bool FollowsChildren) const {
  long Options = BasicOptions;
  if (FollowsChildren)
    Options |= PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK;
  return ::ptrace(PTRACE_SEIZE, Tid, nullptr, Options) == 0;
}

void Tracee::tieToTracer() const {
  ::ptrace(PTRACE_SETOPTIONS, Tid, nullptr, BasicOptions | PTRACE_O_EXITKILL);
}

void Tracee::resume(Resume Mode, int Signal) const {
  ::ptrace(Mode == Resume::Freely         ? PTRACE_CONT
           : Mode == Resume::ToSystemCall ? PTRACE_SYSCALL
                                          : PTRACE_SINGLESTEP,
           Tid, nullptr, long(Signal));
}

void Tracee::listen() const { ::ptrace(PTRACE_LISTEN, Tid, nullptr, nullptr); }

void Tracee::interrupt() const {
  ::ptrace(PTRACE_INTERRUPT, Tid, nullptr, nullptr);
}

bool Tracee::detach(int Signal) const {
  return ::ptrace(PTRACE_DETACH, Tid, nullptr, long(Signal)) == 0;
}

std::optional<Registers> Tracee::registers() const {
  Registers Regs;
  if (::ptrace(PTRACE_GETREGS, Tid, nullptr, &Regs) == 0)
    return Regs;
  return std::nullopt;
}

void Tracee::setRegisters(const Registers &Regs) const {
  ::ptrace(PTRACE_SETREGS, Tid, nullptr, &Regs);
}

size_t Tracee::readExtendedState(void *Into, size_t Size) const {
  iovec Buffer{Into, Size};
  return ::ptrace(PTRACE_GETREGSET, Tid, long(NT_X86_XSTATE), &Buffer) == 0
             ? Buffer.iov_len
             : 0;
}

bool Tracee::mayHaveShadowStack() const {
  constexpr long ShadowStackNote = 0x204; // NT_X86_SHSTK, since Linux 6.6.
  uint64_t Pointer;
  iovec Buffer{&Pointer, sizeof(Pointer)};
  // ENODEV: the thread has no shadow stack. EINVAL: the kernel lacks support.
  return ::ptrace(PTRACE_GETREGSET, Tid, ShadowStackNote, &Buffer) == 0 ||
         (errno != ENODEV && errno != EINVAL);
}

uint64_t Tracee::rseqArea() const {
  // This is PTRACE_GET_RSEQ_CONFIGURATION, which glibc has only from 2.35. The
  // answer begins with the address, and the kernel cuts it to the size given.
  constexpr long Request = 0x420f;
  uint64_t Address = 0;
  ::syscall(SYS_ptrace, Request, Tid, sizeof(Address), &Address);
  return Address;
}

int Tracee::signalCode() const {
  siginfo_t Info{};
  ::ptrace(PTRACE_GETSIGINFO, Tid, nullptr, &Info);
  return Info.si_code;
}

int Tracee::signalDescriptor() const {
  siginfo_t Info{};
  ::ptrace(PTRACE_GETSIGINFO, Tid, nullptr, &Info);
  return Info.si_code >= POLL_IN && Info.si_code <= POLL_HUP ? Info.si_fd : -1;
}

pid_t Tracee::eventTid() const {
  unsigned long Message = 0;
  ::ptrace(PTRACE_GETEVENTMSG, Tid, nullptr, &Message);
  return Message;
}

uint64_t Tracee::signalMask() const {
  uint64_t Mask = 0;
  ::ptrace(PTRACE_GETSIGMASK, Tid, sizeof(Mask), &Mask);
  return Mask;
}

void Tracee::setSignalMask(uint64_t Mask) const {
  ::ptrace(PTRACE_SETSIGMASK, Tid, sizeof(Mask), &Mask);
}

bool Tracee::setDebugRegister(unsigned Number, uint64_t Value) const {
  return ::ptrace(PTRACE_POKEUSER, Tid,
                  offsetof(user, u_debugreg) + Number * sizeof(Value),
                  Value) == 0;
}

namespace {
/// System call results that only a tracer sees; from include/linux/errno.h.
enum RestartCode : int64_t {
  RestartSys = -512,
  RestartNoIntr = -513,
  RestartNoHandler = -514,
  RestartBlock = -516,
};
} // namespace

static bool isInCall(const Registers &Regs) {
  return int64_t(Regs.orig_rax) >= 0;
}

bool isRestartingCall(const Registers &Regs) {
  int64_t Result = Regs.rax;
  return isInCall(Regs) &&
         (Result == RestartSys || Result == RestartNoIntr ||
          Result == RestartNoHandler || Result == RestartBlock);
}

void Tracee::undoInterruption() const {
  std::optional<Registers> Regs = registers();
  // Never restart close(): it releases the descriptor even when interrupted.
  if (!Regs || !isInCall(*Regs) || int64_t(Regs->rax) != -EINTR ||
      Regs->orig_rax == SYS_close)
    return;
  Regs->rax = RestartNoHandler;
  setRegisters(*Regs);
}

} // namespace zbrs
