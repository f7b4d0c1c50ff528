//===- Compiler.h - Which compiler made a file ----------------------------===//

#ifndef ZBRS_ELF_COMPILER_H
#define ZBRS_ELF_COMPILER_H

#include "zbrs/Elf/ElfFile.h"

namespace zbrs {

enum class Compiler : uint8_t { Gcc, Clang, Rustc };

/// A guess that is good enough to spell a flag for the user.
Compiler guessCompiler(const ElfFile &File);

} // namespace zbrs

#endif // ZBRS_ELF_COMPILER_H
