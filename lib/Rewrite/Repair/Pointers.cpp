//===- Pointers.cpp - Mends pointers to code, and the loader's tables -----===//

#include "Pointers.h"

#include "CodePatcher.h"

#include "Equivalence/LoaderCheck.h"

#include "zbrs/Elf/ElfTables.h"

using namespace llvm::ELF;

namespace zbrs {

/// Restores the input's dynamic relocations, with only the addends taken from
/// llvm-bolt. llvm-bolt sorts each table by offset, and names a symbol by any
/// of its aliases (patchELFAllocatableRelaSections). But a lazy PLT slot finds
/// its relocation by index, an ifunc's resolver needs the earlier relocations
/// applied, and another file may define just one of the aliases.
static Error restoreRelocations(const ElfFile &Input, ElfImage &Image) {
  llvm::DenseMap<uint64_t, int64_t> Addresses;
  if (Error Err = forEachRelocation(Image.file(), [&](const Relocation &Entry) {
        if (Entry.Source == Relocation::Table::Dynamic && Entry.Type)
          Addresses[raw(Entry.Place)] = Entry.Addend;
      }))
    return Err;
  auto RowsOf = entriesOf<Elf64::Rela>;
  for (const Section &Before : Input.sections()) {
    const Section *After = Image.file().findSection(Before.Name);
    if (Before.Type != SHT_RELA || !Before.IsLoaded || !After)
      continue;
    for (auto [Old, New] : llvm::zip(RowsOf(Before), RowsOf(*After))) {
      Elf64::Rela &Row = *Image.edit(&New) = Old;
      if (auto Found = Addresses.find(Old.r_offset);
          Found != Addresses.end() && !Old.getSymbol(/*isMips64EL=*/false))
        Row.r_addend = Found->second;
    }
  }
  for (auto [Old, New] :
       llvm::zip(dynamicEntriesOf(Input), dynamicEntriesOf(Image.file())))
    if (Old.d_tag == DT_RELACOUNT)
      *Image.edit(&New) = Old;
  return Error::success();
}

/// llvm-bolt uses the address of a RELR relocation as a file offset
/// (patchELFAllocatableRelrSection), so the pointer stays stale and other data
/// is overwritten. Restores that data, and updates the pointer.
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
      auto Clobbered = LinkAddress(Load.p_vaddr + Offset);
      if (Load.p_type == PT_LOAD && Offset < Load.p_filesz &&
          raw(readPointer(Image.file(), Clobbered)) == Value)
        Image.write(Clobbered, raw(readPointer(Input, Clobbered)),
                    sizeof(Value));
    }
  });
  for (auto [Place, Value] : Pointers)
    Image.write(Place, Value, sizeof(Value));
  return Err;
}

/// _end marks the end of the data, but llvm-bolt moves it past the new code
/// (RewriteInstance::updateELFSymbolTable).
static Error restoreEndSymbol(const ElfFile &Input, ElfImage &Image,
                              uint32_t Type) {
  SymbolTable Before, After;
  if (Error Err = SymbolTable::find(Input.tables(), Type).moveInto(Before))
    return Err;
  if (Error Err =
          SymbolTable::find(Image.file().tables(), Type).moveInto(After))
    return Err;
  auto Find = [](const SymbolTable &Table) {
    return llvm::find_if(Table.Rows, [&](const Elf64::Sym &Row) {
      return Table.nameOf(Row) == "_end";
    });
  };
  const Elf64::Sym *Old = Find(Before), *New = Find(After);
  if (Old == Before.Rows.end() || New == After.Rows.end())
    return Error::success();
  const Section *Home = Image.file().sectionAt(LinkAddress(Old->st_value - 1));
  Image.edit(New)->st_value = Old->st_value;
  Image.edit(New)->st_shndx = Home && Old->isDefined()
                                  ? Home - Image.file().sections().data()
                                  : uint16_t(Old->st_shndx);
  return Error::success();
}

Error repairLoaderTables(const ElfFile &Input, const MovedFunctions &Moved,
                         ElfImage &Image) {
  if (const Section *Names = Input.findSection(".dynstr"))
    Image.write(Names->Address, Names->Contents);
  if (Error Err = restoreRelocations(Input, Image))
    return Err;
  for (uint32_t Type : {SHT_SYMTAB, SHT_DYNSYM})
    if (Error Err = restoreEndSymbol(Input, Image, Type))
      return Err;
  if (!Input.tables().findSection(SHT_RELR))
    return Error::success();
  return repairPackedPointers(Input, Moved, Image);
}

void repairPointers(const Binary &Program, const CodeReferences &References,
                    const CodeMap &Map, ElfImage &Image) {
  llvm::DenseMap<uint64_t, const Elf64::Rela *> Rows;
  for (const Section &Each : Image.file().sections())
    if (Each.Type == SHT_RELA && Each.IsLoaded)
      for (const Elf64::Rela &Row : entriesOf<Elf64::Rela>(Each))
        Rows[Row.r_offset] = &Row;

  for (const Relocation &Entry : References.Pointers) {
    if (Entry.Form != Relocation::Kind::Absolute || namesHotBound(Entry) ||
        References.isOnlyTableEntry(Program, Entry))
      continue;
    std::optional<LinkAddress> Target = Map.translate(Entry.target());
    if (!Target)
      continue;
    if (Entry.Source != Relocation::Table::Dynamic)
      Image.write(Entry.Place, raw(*Target), Entry.Size);
    else if (const Elf64::Rela *Row = Rows.lookup(raw(Entry.Place));
             Row && !Entry.HasDefinedSymbol)
      Image.edit(Row)->r_addend = raw(*Target);
  }
}

void forwardStaleEntries(const Binary &Program, const CodeMap &Map,
                         ElfImage &Image) {
  size_t Size = CodePatcher::sizeOfJump(Program.file().architecture());
  for (LinkAddress Old : Map.StaleEntries) {
    CodeLocation Place = Program.place(Old);
    // Write no jump that would run into the next function. The proof then finds
    // the stale reference, and has the function pinned.
    if (std::optional<LinkAddress> New = Map.translate(Old);
        New && *New != Old &&
        Place.Offset + Size <= Program.function(Place.Function).PaddedSize)
      CodePatcher(Image, Old).jump(*New);
  }
}

} // namespace zbrs
