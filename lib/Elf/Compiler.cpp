//===- Compiler.cpp - Which compiler made a file --------------------------===//

#include "zbrs/Elf/Compiler.h"

namespace zbrs {

/// The C runtime adds GCC's mark to any file, so that counts least.
Compiler guessCompiler(const ElfFile &File) {
  auto Holds = [&](StringRef Name, StringRef Text) {
    const Section *Found = File.findSection(Name);
    return Found && asText(Found->Contents).contains(Text);
  };
  // Before 1.73 rustc left no mark, but its library names its sources.
  if (Holds(".comment", "rustc version") ||
      Holds(".rodata", "library/std/src/"))
    return Compiler::Rustc;
  return Holds(".comment", "clang version") ? Compiler::Clang : Compiler::Gcc;
}

} // namespace zbrs
