//===- RepeatedExec.cpp - Gives a set-user-ID program its privilege -------===//

#include "RepeatedExec.h"

#include "zbrs/Collect/ProcFs.h"

#include "llvm/Support/FileSystem.h"

#include <climits>
#include <linux/auxvec.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/xattr.h>

namespace zbrs {

static bool grantsPrivilege(const std::string &Path) {
  struct stat File;
  return ::stat(Path.c_str(), &File) == 0 &&
         ((File.st_mode & (S_ISUID | S_ISGID)) ||
          ::getxattr(Path.c_str(), "security.capability", nullptr, 0) > 0);
}

/// Finds a syscall instruction in the vDSO, whose clock fallback contains one.
static std::optional<uint64_t>
findSyscallInstruction(pid_t Tid, const ProcessMemory &Memory) {
  std::array<uint8_t, 8192> Buffer;
  uint64_t Vdso = proc::readAuxiliary(Tid, AT_SYSINFO_EHDR).value_or(0);
  size_t Offset = asText(Memory.read(Vdso, Buffer)).find("\x0f\x05");
  return Offset == StringRef::npos ? std::nullopt
                                   : std::optional(Vdso + Offset);
}

std::optional<Registers> planRepeatedExec(Tracee Thread) {
  pid_t Tid = Thread.tid();
  std::string Program = proc::path(Tid, "exe");
  std::optional<Registers> Call = Thread.registers();
  if (!Call || !runs64BitCode(*Call) || !grantsPrivilege(Program))
    return std::nullopt;
  ProcessMemory Memory(Tid);
  std::optional<uint64_t> Name = proc::readAuxiliary(Tid, AT_EXECFN),
                          Count = Memory.readWord(Call->rsp),
                          Instruction = findSyscallInstruction(Tid, Memory);
  if (!Name || !Count || !Instruction)
    return std::nullopt;

  // A failed second exec would have nowhere to return to, so AT_EXECFN must
  // name the running binary. It does not for a script, or after fexecve().
  std::array<uint8_t, PATH_MAX> Buffer;
  StringRef Path = asText(Memory.read(*Name, Buffer)).split('\0').first;
  if (!llvm::sys::fs::equivalent(
          Program,
          proc::path(Tid, (Path.starts_with("/") ? "root" : "cwd/") + Path)))
    return std::nullopt;
  Call->rip = *Instruction;
  Call->rax = SYS_execve;
  Call->rdi = *Name;
  Call->rsi = Call->rsp + sizeof(uint64_t);
  Call->rdx = Call->rsi + (*Count + 1) * sizeof(uint64_t);
  return Call;
}

} // namespace zbrs
