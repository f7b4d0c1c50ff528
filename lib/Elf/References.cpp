//===- References.cpp - Addresses that relocations reveal -----------------===//

#include "zbrs/Elf/References.h"
#include "zbrs/Support/ByteCursor.h"

#include "llvm/BinaryFormat/ELF.h"

#include <algorithm>

namespace zbrs {

std::vector<Reference> readAbsoluteOperands(const ElfFile &File) {
  using namespace llvm::ELF;
  std::vector<Reference> Found;
  const Section *Table = File.findSection(".rela.text");
  const Section *Text = File.findSection(".text");
  if (!Table || !Text)
    return Found;
  for (ByteCursor Rows(Table->Contents); !Rows.empty();) {
    auto Row = Rows.read<Elf64_Rela>();
    if (File.architecture() == Architecture::AArch64) {
      // The types of thread-local storage come last, and BOLT skips them.
      if (Row.getType() && Row.getType() < R_AARCH64_TLSGD_ADR_PREL21)
        Found.push_back({LinkAddress(Row.r_offset), LinkAddress(0)});
      continue;
    }
    bool IsWide = Row.getType() == R_X86_64_64;
    if (!IsWide && Row.getType() != R_X86_64_32 &&
        Row.getType() != R_X86_64_32S)
      continue;
    auto Place = LinkAddress(Row.r_offset);
    ByteCursor Field(Text->Contents);
    Field.skip(Place - Text->Address);
    uint64_t Target = IsWide ? Field.read<uint64_t>() : Field.read<uint32_t>();
    if (!Field.failed())
      Found.push_back({Place, LinkAddress(Target)});
  }
  std::ranges::stable_sort(Found, {}, &Reference::Place);
  return Found;
}

} // namespace zbrs
