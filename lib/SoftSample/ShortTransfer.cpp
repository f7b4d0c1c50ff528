//===- ShortTransfer.cpp - Finishes a transfer that a stop cut short ------===//

#include "ShortTransfer.h"

#include "zbrs/Record/ProcFs.h"

#include "llvm/ADT/STLExtras.h"

#include <linux/major.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>

namespace zbrs {

/// Whether the call, left alone, goes on until its whole buffer is done.
static bool transfersAll(pid_t Tid, const Registers &Regs) {
  struct stat File;
  auto StatFile = [&] {
    return ::stat(proc::path(Tid, "fd/" + Twine(int(Regs.rdi))).c_str(),
                  &File) == 0;
  };
  switch (Regs.orig_rax) {
  case SYS_write: // No stop shortens a write to a regular file.
    return StatFile() && !S_ISREG(File.st_mode);
  case SYS_read: // /dev/zero, /dev/random and /dev/urandom.
    return StatFile() && S_ISCHR(File.st_mode) &&
           major(File.st_rdev) == MEM_MAJOR &&
           llvm::is_contained({5U, 8U, 9U}, minor(File.st_rdev));
  case SYS_sendto:
  case SYS_getrandom:
    return true;
  default:
    return false;
  }
}

std::optional<ShortTransfer> ShortTransfer::begin(Tracee Thread) {
  std::optional<Registers> Regs = Thread.registers();
  if (!Regs)
    return std::nullopt;
  Registers Rest = *Regs;
  bool TakesFile = Rest.orig_rax != SYS_getrandom;
  auto &Buffer = TakesFile ? Rest.rsi : Rest.rdi;
  auto &Size = TakesFile ? Rest.rdx : Rest.rsi;
  int64_t Done = Rest.rax;
  if (Done <= 0 || uint64_t(Done) >= Size || !transfersAll(Thread.tid(), Rest))
    return std::nullopt;

  constexpr unsigned SystemCallLength = 2;
  Buffer += Done;
  Size -= Done;
  Rest.rax = Rest.orig_rax;
  Rest.rip -= SystemCallLength;
  Thread.setRegisters(Rest);
  return ShortTransfer(Thread, *Regs);
}

bool ShortTransfer::onSystemCallStop() {
  if (!std::exchange(HasEntered, true))
    return false;
  if (std::optional<Registers> Regs = Thread.registers())
    Original.rax += std::max<int64_t>(Regs->rax, 0);
  Thread.setRegisters(Original);
  return true;
}

} // namespace zbrs
