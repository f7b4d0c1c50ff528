//===- KernelModule.h - Links a kernel module as the kernel does ----------===//
//
// A module is a relocatable file. Once it is linked, its code, symbols and
// debug information can be read like those of any program.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_ELF_KERNELMODULE_H
#define ZBRS_LIB_ELF_KERNELMODULE_H

#include "zbrs/Elf/ElfFile.h"

#include "llvm/Support/MemoryBuffer.h"

namespace zbrs {

/// Returns the value of \p Key in the section .modinfo, if there is one.
StringRef readModuleInfo(const ElfFile &Module, StringRef Key);

/// Returns the image of an executable that has the code of \p Module in the
/// kernel's order, at a kernel address. What it imports lies at address zero.
Expected<std::unique_ptr<llvm::MemoryBuffer>> linkModule(const ElfFile &Module);

} // namespace zbrs

#endif // ZBRS_LIB_ELF_KERNELMODULE_H
