//===- ElfTables.h - The raw tables of an ELF file ------------------------===//
//
// For code that needs more of a file than ElfFile has digested. LLVM's header
// is slow to compile, so it is included only here.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_ELF_ELFTABLES_H
#define ZBRS_ELF_ELFTABLES_H

#include "zbrs/Elf/ElfFile.h"

#include "llvm/Object/ELF.h"
#include "llvm/Support/MemoryBuffer.h"

namespace zbrs {

using Elf64 = llvm::object::ELF64LE;
using ParsedElf = llvm::object::ELFFile<Elf64>;

struct ElfTables {
  ParsedElf Elf;
  Elf64::ShdrRange Headers; ///< Parallel to ElfFile::sections().
  Elf64::PhdrRange Segments;
  std::unique_ptr<llvm::MemoryBuffer> Mapping; ///< Null if another owns it.

  /// These return the first of its type, or null.
  const Elf64::Shdr *findSection(uint32_t Type) const;
  const Elf64::Phdr *findSegment(uint32_t Type) const;
};

struct SymbolTable {
  Elf64::SymRange Rows;
  StringRef Names;

  /// Returns the table of \p Type, or an empty one if the file has none.
  static Expected<SymbolTable> find(const ElfTables &File, uint32_t Type);
  /// Returns the table that the relocations of \p User refer to, if any.
  static Expected<SymbolTable> linkedTo(const ParsedElf &Elf,
                                        const Elf64::Shdr &User);

  /// LLVM has checked that the string table ends in a NUL.
  StringRef nameOf(const Elf64::Sym &Row) const {
    return Row.st_name < Names.size() ? Names.data() + Row.st_name : "";
  }
};

/// Whether \p File is a program that starts without the dynamic loader.
bool isStaticProgram(const ElfFile &File);

} // namespace zbrs

#endif // ZBRS_ELF_ELFTABLES_H
