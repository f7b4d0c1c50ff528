//===- ShortTransfer.cpp - Finishes a transfer that a stop cut short ------===//

#include "ShortTransfer.h"

#include "zbrs/Collect/ProcFs.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

#include <linux/major.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>
#include <sys/xattr.h>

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

/// Whether the call, left alone, goes on until all its buffers are done.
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
    return !(messageFlags(Call) & MSG_DONTWAIT);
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
  auto Field = [&](size_t Offset) {
    return Memory.readWord(Call.rsi + Offset).value_or(0);
  };
  switch (Call.orig_rax) {
  case SYS_getrandom:
    return {{Call.rdi, Call.rsi}};
  case SYS_sendfile:
    return {{0, Call.r10}};
  case SYS_readv:
  case SYS_writev:
    return readIovecs(Memory, Call.rsi, Call.rdx);
  case SYS_recvmsg:
    if (Field(offsetof(msghdr, msg_controllen)))
      return {}; // Ancillary data ends a message by right.
    [[fallthrough]];
  case SYS_sendmsg:
    return readIovecs(Memory, Field(offsetof(msghdr, msg_iov)),
                      Field(offsetof(msghdr, msg_iovlen)));
  default:
    return {{Call.rsi, Call.rdx}};
  }
}

/// Makes \p Call transfer only \p Rest, with no change to the thread's memory.
static Registers callFor(Registers Call, ShortTransfer::Piece Rest) {
  constexpr unsigned SystemCallLength = 2;
  Call.rip -= SystemCallLength;
  Call.rax = Call.orig_rax;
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

bool ShortTransfer::startNextPiece() {
  uint64_t Done = Original.rax;
  for (Piece Each : Pieces) {
    if (Done < Each.Size) {
      Asked = Each.Size - Done;
      Thread.setRegisters(callFor(Original, {Each.Address + Done, Asked}));
      return true;
    }
    Done -= Each.Size;
  }
  return false;
}

std::optional<ShortTransfer> ShortTransfer::find(Tracee Thread,
                                                 const ProcessMemory &Memory) {
  // No call transfers more (the kernel's MAX_RW_COUNT).
  constexpr int64_t MaxCount = 0x7ffff000;
  std::optional<Registers> Regs = Thread.registers();
  if (!Regs || int64_t(Regs->orig_rax) < 0 || !runs64BitCode(*Regs) ||
      int64_t(Regs->rax) <= 0 || int64_t(Regs->rax) >= MaxCount ||
      !transfersAll(Thread.tid(), *Regs))
    return std::nullopt;
  std::vector<Piece> Pieces = readPieces(Memory, *Regs);
  uint64_t Total = 0;
  for (Piece Each : Pieces)
    Total = llvm::SaturatingAdd(Total, Each.Size);
  if (Regs->rax >= Total)
    return std::nullopt;
  return ShortTransfer(Thread, *Regs, std::move(Pieces));
}

bool ShortTransfer::onSystemCallStop() {
  IsInCall = !IsInCall;
  if (IsInCall)
    return false;
  std::optional<Registers> Regs = Thread.registers();
  uint64_t Count = Regs ? std::max<int64_t>(int64_t(Regs->rax), 0) : 0;
  Original.rax += Count;
  if (Count == Asked && startNextPiece())
    return false;
  WasCutShort =
      Regs && Count < Asked &&
      (Count || isRestartingCall(*Regs) || int64_t(Regs->rax) == -EINTR);
  Thread.setRegisters(Original);
  return true;
}

} // namespace zbrs
