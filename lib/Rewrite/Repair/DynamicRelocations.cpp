//===- DynamicRelocations.cpp - Mends the loader's relocations ------------===//

#include "DynamicRelocations.h"

#include "zbrs/Elf/ElfTables.h"
#include "zbrs/Elf/Relocations.h"

using namespace llvm::ELF;

namespace zbrs {

/// llvm-bolt sorts each table by place (patchELFAllocatableRelaSections). But a
/// lazy PLT slot finds its relocation by index, and an ifunc's resolver needs
/// those before it to have been applied.
static void restoreRelocationOrder(const ElfFile &Input, ElfImage &Image) {
  auto RowsOf = entriesOf<Elf64::Rela>;
  for (auto [Before, Header] :
       llvm::zip(Input.sections(), Input.tables().Headers)) {
    const Section *After = Image.file().findSection(Before.Name);
    if (Header.sh_type != SHT_RELA || !Before.IsLoaded || !After)
      continue;
    llvm::DenseMap<uint64_t, size_t> Rank;
    for (auto [Index, Row] : llvm::enumerate(RowsOf(Before)))
      Rank.try_emplace(Row.r_offset, Index);
    auto Rows = RowsOf(*After);
    // A place in code may have moved.
    if (llvm::all_of(Rows,
                     [&](auto &Row) { return Rank.contains(Row.r_offset); }))
      std::ranges::stable_sort(
          std::span(Image.edit(Rows.data()), Rows.size()), {},
          [&](const Elf64::Rela &Row) { return Rank.lookup(Row.r_offset); });
  }
}

static void setPointer(ElfImage &Image, LinkAddress Place, uint64_t Value) {
  if (Bytes Field = Image.file().bytesFrom(Place);
      Field.size() >= sizeof(Value))
    llvm::support::endian::write64le(Image.edit(Field.data()), Value);
}

static uint64_t pointerAt(const ElfFile &File, LinkAddress Place) {
  return ByteCursor(File.bytesFrom(Place)).read<uint64_t>();
}

/// llvm-bolt takes the address of a packed pointer for its offset in the file
/// (patchELFAllocatableRelrSection). The pointer stays stale, and other data is
/// overwritten.
static Error repairPackedPointers(const ElfFile &Input,
                                  const MovedFunctions &Moved,
                                  ElfImage &Image) {
  std::vector<std::pair<LinkAddress, uint64_t>> Pointers;
  Error Err = forEachRelocation(Input, [&](const Relocation &Entry) {
    if (Entry.Source != Relocation::Table::Packed)
      return;
    auto Found = Moved.find(Entry.target());
    uint64_t Value =
        raw(Found == Moved.end() ? Entry.target() : Found->second.Address);
    Pointers.emplace_back(Entry.Place, Value);
    for (const Elf64::Phdr &Load : Input.tables().Segments) {
      uint64_t Offset = raw(Entry.Place) - Load.p_offset;
      auto Victim = LinkAddress(Load.p_vaddr + Offset);
      if (Load.p_type == PT_LOAD && Offset < Load.p_filesz &&
          pointerAt(Image.file(), Victim) == Value)
        setPointer(Image, Victim, pointerAt(Input, Victim));
    }
  });
  for (auto [Place, Value] : Pointers)
    setPointer(Image, Place, Value);
  return Err;
}

Error repairDynamicRelocations(const ElfFile &Input,
                               const MovedFunctions &Moved, ElfImage &Image) {
  restoreRelocationOrder(Input, Image);
  if (!Input.tables().findSection(SHT_RELR))
    return Error::success();
  return repairPackedPointers(Input, Moved, Image);
}

} // namespace zbrs
