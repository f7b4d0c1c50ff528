//===- ShortTransfer.cpp - Finishes a transfer that a stop cut short ------===//

#include "ShortTransfer.h"

#include "zbrs/Collect/ProcFs.h"
#include "zbrs/Support/FileDescriptor.h"

#include "llvm/ADT/STLExtras.h"

#include <linux/major.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>
#include <sys/xattr.h>
#include <unistd.h>

namespace zbrs {

static bool isStreamSocket(const std::string &Path) {
  std::array<char, 32> Name{};
  ::getxattr(Path.c_str(), "system.sockprotoname", Name.data(),
             Name.size() - 1);
  return StringRef(Name.data()).contains("TCP") ||
         StringRef(Name.data()) == "UNIX-STREAM";
}

static uint64_t messageFlags(const Registers &Call) {
  return Call.orig_rax == SYS_sendmsg || Call.orig_rax == SYS_recvmsg
             ? Call.rdx
             : Call.r10;
}

/// Whether the call's result counts messages, and not bytes.
static bool countsMessages(const Registers &Call) {
  return Call.orig_rax == SYS_sendmmsg || Call.orig_rax == SYS_recvmmsg;
}

/// Returns the address of the last mmsghdr that sendmmsg or recvmmsg processed.
static uint64_t lastMessage(const Registers &Call) {
  return Call.rsi + (Call.rax - 1) * sizeof(mmsghdr);
}

/// Returns how many bytes an uninterrupted read from a stream socket waits for,
/// which is its SO_RCVLOWAT. Returns 0 for any other call.
static uint64_t findLowWaterMark(pid_t Tid, const Registers &Call) {
  bool Waits = Call.orig_rax == SYS_recvfrom || Call.orig_rax == SYS_recvmsg
                   ? !(messageFlags(Call) & (MSG_PEEK | MSG_DONTWAIT))
                   : Call.orig_rax == SYS_read || Call.orig_rax == SYS_readv;
  if (!Waits || !isStreamSocket(proc::path(Tid, "fd/" + Twine(int(Call.rdi)))))
    return 0;
  FileDescriptor Process(
      int(::syscall(SYS_pidfd_open, proc::readStatus(Tid).Pid, 0)));
  FileDescriptor Socket(
      int(::syscall(SYS_pidfd_getfd, Process.get(), int(Call.rdi), 0)));
  int Mark = 0;
  socklen_t Size = sizeof(Mark);
  ::getsockopt(Socket.get(), SOL_SOCKET, SO_RCVLOWAT, &Mark, &Size);
  return Mark;
}

/// Whether the system call, if uninterrupted, transfers its buffers in full.
static bool transfersAll(pid_t Tid, const Registers &Call) {
  std::string Path = proc::path(Tid, "fd/" + Twine(int(Call.rdi)));
  struct stat File;
  auto StatFile = [&] { return ::stat(Path.c_str(), &File) == 0; };
  switch (Call.orig_rax) {
  case SYS_write: // No stop shortens a write to a regular file.
  case SYS_writev:
    return StatFile() && !S_ISREG(File.st_mode);
  case SYS_read: // /dev/zero, /dev/random and /dev/urandom.
  case SYS_readv:
    return StatFile() && S_ISCHR(File.st_mode) &&
           major(File.st_rdev) == MEM_MAJOR &&
           llvm::is_contained({5U, 8U, 9U}, minor(File.st_rdev));
  case SYS_sendfile:
    return StatFile() && !S_ISFIFO(File.st_mode);
  case SYS_sendto:
  case SYS_sendmsg:
  case SYS_sendmmsg:
    return !(messageFlags(Call) & MSG_DONTWAIT);
  case SYS_recvmmsg: // With a timeout (r8), an early return is legitimate.
    return !(messageFlags(Call) & (MSG_DONTWAIT | MSG_WAITFORONE)) && !Call.r8;
  case SYS_recvfrom:
  case SYS_recvmsg:
    return (messageFlags(Call) & (MSG_WAITALL | MSG_PEEK | MSG_DONTWAIT)) ==
               MSG_WAITALL &&
           isStreamSocket(Path);
  case SYS_getrandom:
    return true;
  default:
    return false;
  }
}

static std::vector<ShortTransfer::Piece>
readIovecs(const ProcessMemory &Memory, uint64_t Address, uint64_t Count) {
  static_assert(sizeof(ShortTransfer::Piece) == sizeof(iovec));
  std::vector<ShortTransfer::Piece> Pieces(
      std::min<uint64_t>(Count, UIO_MAXIOV));
  Bytes Read = Memory.read(Address, {reinterpret_cast<uint8_t *>(Pieces.data()),
                                     Pieces.size() * sizeof(iovec)});
  Pieces.resize(Read.size() / sizeof(iovec));
  return Pieces;
}

static std::vector<ShortTransfer::Piece> readPieces(const ProcessMemory &Memory,
                                                    const Registers &Call) {
  uint64_t Message = countsMessages(Call) ? lastMessage(Call) : Call.rsi;
  auto Field = [&](size_t Offset) {
    return Memory.readWord(Message + Offset).value_or(0);
  };
  switch (Call.orig_rax) {
  case SYS_getrandom:
    return {{Call.rdi, Call.rsi}};
  case SYS_sendfile:
    return {{0, Call.r10}};
  case SYS_readv:
  case SYS_writev:
    return readIovecs(Memory, Call.rsi, Call.rdx);
  case SYS_recvmmsg:
    return {};
  case SYS_recvmsg:
    if (Field(offsetof(msghdr, msg_controllen)))
      return {}; // Ancillary data legitimately ends a read early.
    [[fallthrough]];
  case SYS_sendmsg:
  case SYS_sendmmsg:
    return readIovecs(Memory, Field(offsetof(msghdr, msg_iov)),
                      Field(offsetof(msghdr, msg_iovlen)));
  default:
    return {{Call.rsi, Call.rdx}};
  }
}

/// Returns the registers with which the thread makes \p Call once more.
static Registers rewind(Registers Call) {
  constexpr unsigned SystemCallLength = 2;
  Call.rip -= SystemCallLength;
  Call.rax = Call.orig_rax;
  return Call;
}

/// Rewrites the registers of \p Call to transfer only \p Rest. Vectored calls
/// become plain ones, so that no iovec in the thread's memory need change.
static Registers callFor(Registers Call, ShortTransfer::Piece Rest) {
  switch (Call.orig_rax) {
  case SYS_getrandom:
    Call.rdi = Rest.Address;
    Call.rsi = Rest.Size;
    return Call;
  case SYS_sendfile: // The kernel has advanced the offset.
    Call.r10 = Rest.Size;
    return Call;
  case SYS_readv:
    Call.rax = SYS_read;
    break;
  case SYS_writev:
    Call.rax = SYS_write;
    break;
  case SYS_sendto:
  case SYS_sendmmsg:
  case SYS_sendmsg: // A send that has made progress raises no SIGPIPE.
    Call.rax = SYS_sendto;
    Call.r10 = (messageFlags(Call) & ~MSG_FASTOPEN) | MSG_NOSIGNAL;
    Call.r8 = Call.r9 = 0;
    break;
  case SYS_recvfrom:
  case SYS_recvmsg:
    Call.rax = SYS_recvfrom;
    Call.r10 = messageFlags(Call);
    Call.r8 = Call.r9 = 0;
    break;
  default:
    break;
  }
  Call.rsi = Rest.Address;
  Call.rdx = Rest.Size;
  return Call;
}

uint64_t ShortTransfer::messagesLeft() const {
  return countsMessages(Original)
             ? std::min<unsigned>(Original.rdx, UIO_MAXIOV) - Original.rax
             : 0;
}

bool ShortTransfer::startNextPiece() {
  uint64_t Skipped = BytesDone;
  for (Piece Each : Pieces) {
    if (Skipped < Each.Size) {
      Asked = Each.Size - Skipped;
      Thread.setRegisters(
          callFor(rewind(Original), {Each.Address + Skipped, Asked}));
      return true;
    }
    Skipped -= Each.Size;
  }
  Pieces.clear();
  Registers Call = rewind(Original);
  Call.rsi = lastMessage(Original) + sizeof(mmsghdr);
  Call.rdx = Asked = messagesLeft();
  if (Asked)
    Thread.setRegisters(Call);
  return Asked;
}

std::optional<ShortTransfer> ShortTransfer::find(Tracee Thread,
                                                 const ProcessMemory &Memory) {
  // The kernel's MAX_RW_COUNT, at which it truncates any transfer by itself.
  constexpr int64_t MaxCount = 0x7ffff000;
  std::optional<Registers> Regs = Thread.registers();
  if (!Regs || int64_t(Regs->orig_rax) < 0 || !runs64BitCode(*Regs) ||
      int64_t(Regs->rax) <= 0 || int64_t(Regs->rax) >= MaxCount)
    return std::nullopt;
  uint64_t Awaited = transfersAll(Thread.tid(), *Regs)
                         ? UINT64_MAX
                         : findLowWaterMark(Thread.tid(), *Regs);
  if (Regs->rax >= Awaited)
    return std::nullopt;
  std::vector<Piece> Pieces = readPieces(Memory, *Regs);
  uint64_t Total = 0;
  for (Piece &Each : Pieces) {
    Each.Size = std::min(Each.Size, Awaited - Total);
    Total += Each.Size;
  }
  ShortTransfer Transfer(Thread, *Regs, std::move(Pieces));
  if (countsMessages(*Regs))
    Transfer.BytesDone = uint32_t(
        Memory.readWord(lastMessage(*Regs) + offsetof(mmsghdr, msg_len))
            .value_or(0));
  if (Transfer.BytesDone >= Total && !Transfer.messagesLeft())
    return std::nullopt;
  return Transfer;
}

bool ShortTransfer::onSystemCallStop() {
  IsInCall = !IsInCall;
  if (IsInCall)
    return false;
  std::optional<Registers> Regs = Thread.registers();
  uint64_t Count = Regs ? std::max<int64_t>(int64_t(Regs->rax), 0) : 0;
  bool WereMessagesAsked = Pieces.empty();
  BytesDone += Count;
  if (WereMessagesAsked || !countsMessages(Original)) {
    Original.rax += Count;
  } else {
    ProcessMemory Memory(Thread.tid());
    for (unsigned I = 0; I < sizeof(mmsghdr::msg_len); ++I)
      Memory.writeByte(lastMessage(Original) + offsetof(mmsghdr, msg_len) + I,
                       uint8_t(BytesDone >> (8 * I)));
  }
  if (!WereMessagesAsked && Count == Asked && startNextPiece())
    return false;
  // Even if sendmmsg counted every message, it may have sent the last in part.
  WasCutShort =
      Regs && (Count ? Count < Asked || WereMessagesAsked
                     : isRestartingCall(*Regs) || int64_t(Regs->rax) == -EINTR);
  Thread.setRegisters(Original);
  return true;
}

} // namespace zbrs
