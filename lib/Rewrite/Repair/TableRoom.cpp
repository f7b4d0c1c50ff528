//===- TableRoom.cpp - Addresses for the new unwind tables ----------------===//

#include "TableRoom.h"

#include "zbrs/Elf/ElfTables.h"

namespace zbrs {

constexpr uint64_t TableAlignment = 8;

TableRoom::TableRoom(const ElfFile &Input, const ElfFile &Output) {
  std::vector<std::pair<uint64_t, uint64_t>> Ranges;
  for (const Section &Each : Output.sections())
    if (llvm::is_contained({".eh_frame", ".eh_frame_hdr", ".gcc_except_table"},
                           Each.Name) &&
        !Input.sectionAt(Each.Address))
      Ranges.emplace_back(raw(Each.Address), raw(Each.end()));
  uint64_t End = 0;
  for (const Elf64::Phdr &Load : Output.tables().Segments)
    if (Load.p_type == llvm::ELF::PT_LOAD)
      End = std::max<uint64_t>(End, Load.p_vaddr + Load.p_memsz);
  Ranges.emplace_back(End, UINT64_MAX);
  std::ranges::sort(Ranges);
  for (auto Range : Ranges)
    // Merge adjacent tables, ignoring a few bytes of alignment padding.
    if (!Holes.empty() && Range.first - Holes.back().second < sizeof(uint32_t))
      Holes.back().second = Range.second;
    else
      Holes.push_back(Range);
}

LinkAddress TableRoom::allocate(uint64_t Size) {
  auto Hole = std::ranges::find_if(Holes, [&](const auto &Range) {
    return llvm::alignTo(Range.first, TableAlignment) + Size <= Range.second;
  });
  uint64_t Start = llvm::alignTo(Hole->first, TableAlignment);
  Hole->first = Start + Size;
  return LinkAddress(Start);
}

} // namespace zbrs
