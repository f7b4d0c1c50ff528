//===- References.cpp - Addresses that relocations reveal -----------------===//

#include "zbrs/Elf/References.h"
#include "zbrs/Support/ByteCursor.h"

#include "llvm/BinaryFormat/ELF.h"

#include <algorithm>
#include <utility>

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

/// An even word is a place. An odd one is a bitmap of the 63 that come next.
std::vector<Reference> readPackedPointers(const ElfFile &File) {
  std::vector<Reference> Found;
  const Section *Table = File.findSection(".relr.dyn");
  if (!Table)
    return Found;
  const Section *Home = nullptr;
  LinkAddress Next{};
  auto Step = [&](bool HoldsPointer) {
    LinkAddress Place = std::exchange(Next, Next + sizeof(uint64_t));
    if (HoldsPointer && (!Home || !Home->contains(Place)))
      Home = File.sectionAt(Place);
    if (!HoldsPointer || !Home)
      return;
    ByteCursor Field(Home->Contents);
    Field.skip(Place - Home->Address);
    if (auto Target = Field.read<uint64_t>())
      Found.push_back({Place, LinkAddress(Target)});
  };
  for (ByteCursor Words(Table->Contents); !Words.empty();) {
    auto Word = Words.read<uint64_t>();
    if (Word % 2 == 0) {
      Next = LinkAddress(Word);
      Step(true);
      continue;
    }
    for (unsigned Bit = 1; Bit < 64; ++Bit)
      Step(Word >> Bit & 1);
  }
  return Found;
}

} // namespace zbrs
