//===- ElfTables.cpp - The raw tables of an ELF file ----------------------===//

#include "zbrs/Elf/ElfTables.h"

namespace zbrs {

const Elf64::Shdr *ElfTables::findSection(uint32_t Type) const {
  const auto *Found = llvm::find_if(
      Headers, [&](const Elf64::Shdr &Each) { return Each.sh_type == Type; });
  return Found == Headers.end() ? nullptr : Found;
}

const Elf64::Phdr *ElfTables::findSegment(uint32_t Type) const {
  const auto *Found = llvm::find_if(
      Segments, [&](const Elf64::Phdr &Each) { return Each.p_type == Type; });
  return Found == Segments.end() ? nullptr : Found;
}

static Expected<SymbolTable> readSymbolTable(const ParsedElf &Elf,
                                             const Elf64::Shdr &Header) {
  SymbolTable Table;
  if (Error Err = Elf.symbols(&Header).moveInto(Table.Rows))
    return Err;
  if (Error Err = Elf.getStringTableForSymtab(Header).moveInto(Table.Names))
    return Err;
  return Table;
}

Expected<SymbolTable> SymbolTable::find(const ElfTables &File, uint32_t Type) {
  const Elf64::Shdr *Header = File.findSection(Type);
  return Header ? readSymbolTable(File.Elf, *Header) : SymbolTable();
}

Expected<SymbolTable> SymbolTable::linkedTo(const ParsedElf &Elf,
                                            const Elf64::Shdr &User) {
  if (!User.sh_link)
    return SymbolTable();
  Expected<const Elf64::Shdr *> Linked = Elf.getSection(User.sh_link);
  if (!Linked)
    return Linked.takeError();
  return readSymbolTable(Elf, **Linked);
}

bool isStaticProgram(const ElfFile &File) {
  using namespace llvm::ELF;
  const ElfTables &Tables = File.tables();
  auto Entries = llvm::expectedToStdOptional(Tables.Elf.dynamicEntries());
  return File.hasFixedAddress()
             ? !Tables.findSegment(PT_DYNAMIC)
             : !Tables.findSegment(PT_INTERP) && Entries &&
                   llvm::any_of(*Entries, [](const Elf64::Dyn &Entry) {
                     return Entry.d_tag == DT_FLAGS_1 &&
                            (Entry.getVal() & DF_1_PIE);
                   });
}

} // namespace zbrs
