//===- Kernel.h - What is the kernel's, and how it is counted -------------===//
//
// To a profile, vmlinux and each module are files that are mapped in an address
// space of their own. Their offsets count from the start of their code, which
// is all that a recording knows of them, and which does not reveal where they
// lay.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_COUNTS_KERNEL_H
#define ZBRS_COUNTS_KERNEL_H

#include "zbrs/Counts/Address.h"
#include "zbrs/Support/LLVM.h"

#include <string>

namespace zbrs {

/// x86-64 and AArch64 both keep the kernel in the upper half.
constexpr bool isKernel(RuntimeAddress Address) { return raw(Address) >> 63; }

/// The name of vmlinux in a mapping and in counts.
constexpr StringRef VmlinuxName = "[kernel.kallsyms]";

/// Returns the like name of a module: "[snd_pcm.ko]" for "snd-pcm".
std::string nameModule(StringRef Module);

/// The inverse of nameModule(); empty for any other name.
StringRef moduleOf(StringRef Name);

inline bool isKernelName(StringRef Name) {
  return Name == VmlinuxName || !moduleOf(Name).empty();
}

/// Returns the name of the kernel's file at \p Path, which may be compressed,
/// as far as the path tells. It is empty for any other file.
std::string nameKernelFile(StringRef Path);

} // namespace zbrs

#endif // ZBRS_COUNTS_KERNEL_H
