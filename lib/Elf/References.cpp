//===- References.cpp - Addresses that relocations reveal -----------------===//

#include "zbrs/Elf/References.h"
#include "zbrs/Support/ByteCursor.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/BinaryFormat/ELF.h"

#include <algorithm>

namespace zbrs {

static bool holdsPartOfAddress(uint32_t AArch64Type) {
  using namespace llvm::ELF;
  return llvm::is_contained<uint32_t>(
      {R_AARCH64_ADR_PREL_PG_HI21, R_AARCH64_ADD_ABS_LO12_NC,
       R_AARCH64_LDST8_ABS_LO12_NC, R_AARCH64_LDST16_ABS_LO12_NC,
       R_AARCH64_LDST32_ABS_LO12_NC, R_AARCH64_LDST64_ABS_LO12_NC,
       R_AARCH64_LDST128_ABS_LO12_NC},
      AArch64Type);
}

std::vector<Reference> readAbsoluteOperands(const ElfFile &File) {
  using namespace llvm::ELF;
  std::vector<Reference> Found;
  const Section *Table = File.findSection(".rela.text");
  const Section *Text = File.findSection(".text");
  const Section *Symbols = File.findSection(".symtab");
  if (!Table || !Text)
    return Found;
  for (ByteCursor Rows(Table->Contents); !Rows.empty();) {
    auto Row = Rows.read<Elf64_Rela>();
    if (File.architecture() == Architecture::AArch64) {
      if (!Symbols || !holdsPartOfAddress(Row.getType()))
        continue;
      ByteCursor Entry(Symbols->Contents);
      Entry.skip(uint64_t(Row.getSymbol()) * sizeof(Elf64_Sym));
      uint64_t Target = Entry.read<Elf64_Sym>().st_value + Row.r_addend;
      if (!Entry.failed())
        Found.push_back({LinkAddress(Row.r_offset), LinkAddress(Target)});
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
