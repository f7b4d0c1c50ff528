//===- Relocations.cpp - All relocations of what is loaded ----------------===//

#include "zbrs/Elf/Relocations.h"
#include "zbrs/Elf/ElfTables.h"

using namespace llvm::ELF;

namespace zbrs {

using RelocationVisitor = llvm::function_ref<void(const Relocation &)>;

static Relocation::Kind formOfX86(uint32_t Type) {
  // GNU ld sets this bit in the relocations that it has relaxed.
  constexpr uint32_t Relaxed = 0x80;
  switch (Type & ~Relaxed) {
  case R_X86_64_64:
  case R_X86_64_32:
  case R_X86_64_32S:
  case R_X86_64_RELATIVE:
  case R_X86_64_IRELATIVE:
  case R_X86_64_GLOB_DAT:
  case R_X86_64_JUMP_SLOT:
    return Relocation::Kind::Absolute;
  case R_X86_64_GOTPCREL:
  case R_X86_64_GOTPCRELX:
  case R_X86_64_REX_GOTPCRELX:
    return Relocation::Kind::GotLoad;
  case R_X86_64_PC32:
  case R_X86_64_PC64:
  case R_X86_64_PLT32:
    return Relocation::Kind::PCRelative;
  case R_X86_64_GOTOFF64:
  case R_X86_64_PLTOFF64:
    return Relocation::Kind::GotRelative;
  default:
    return Relocation::Kind::Other;
  }
}

static Relocation::Kind formOfAArch64(uint32_t Type) {
  switch (Type) {
  case R_AARCH64_ABS64:
  case R_AARCH64_ABS32:
  case R_AARCH64_RELATIVE:
  case R_AARCH64_IRELATIVE:
  case R_AARCH64_GLOB_DAT:
  case R_AARCH64_JUMP_SLOT:
  case R_AARCH64_ADD_ABS_LO12_NC:
  case R_AARCH64_LDST8_ABS_LO12_NC:
  case R_AARCH64_LDST16_ABS_LO12_NC:
  case R_AARCH64_LDST32_ABS_LO12_NC:
  case R_AARCH64_LDST64_ABS_LO12_NC:
  case R_AARCH64_LDST128_ABS_LO12_NC:
    return Relocation::Kind::Absolute;
  case R_AARCH64_LD64_GOT_LO12_NC:
  case R_AARCH64_LD64_GOTPAGE_LO15:
    return Relocation::Kind::GotLoad;
  case R_AARCH64_PREL32:
  case R_AARCH64_PREL64:
  case R_AARCH64_PLT32:
  case R_AARCH64_CALL26:
  case R_AARCH64_JUMP26:
    return Relocation::Kind::PCRelative;
  default:
    return Relocation::Kind::Other;
  }
}

static uint8_t sizeOfField(uint32_t Type) {
  // The numbers of the two architectures do not overlap.
  return llvm::is_contained<uint32_t>({R_X86_64_32, R_X86_64_32S, R_X86_64_PC32,
                                       R_X86_64_PLT32, R_AARCH64_ABS32,
                                       R_AARCH64_PREL32, R_AARCH64_PLT32},
                                      Type)
             ? 4
             : 8;
}

static Error visitRela(const ElfFile &File, const Elf64::Shdr &Header,
                       RelocationVisitor Visit) {
  const ParsedElf &Elf = File.tables().Elf;
  Elf64::RelaRange Rows;
  SymbolTable Symbols;
  if (Error Err = Elf.relas(Header).moveInto(Rows))
    return Err;
  if (Error Err = SymbolTable::linkedTo(Elf, Header).moveInto(Symbols))
    return Err;
  auto *FormOf =
      File.architecture() == Architecture::X86 ? formOfX86 : formOfAArch64;
  for (const Elf64::Rela &Row : Rows) {
    uint32_t Type = Row.getType(/*isMips64EL=*/false);
    Relocation Entry{.Form = FormOf(Type),
                     .Source = Header.sh_flags & SHF_ALLOC
                                   ? Relocation::Table::Dynamic
                                   : Relocation::Table::Static,
                     .Type = Type,
                     .Place = LinkAddress(uint64_t(Row.r_offset)),
                     .Addend = Row.r_addend,
                     .Size = sizeOfField(Type)};
    if (uint32_t Index = Row.getSymbol(/*isMips64EL=*/false);
        Index < Symbols.Rows.size()) {
      const Elf64::Sym &Sym = Symbols.Rows[Index];
      Entry.HasDefinedSymbol = Sym.getType() != STT_TLS && Sym.isDefined();
      if (Entry.HasDefinedSymbol)
        Entry.SymbolAddress = LinkAddress(uint64_t(Sym.st_value));
      if (Sym.getType() != STT_SECTION)
        Entry.SymbolName = Symbols.nameOf(Sym);
    }
    Visit(Entry);
  }
  return Error::success();
}

static Error visitRelr(const ElfFile &File, const Elf64::Shdr &Header,
                       RelocationVisitor Visit) {
  const ParsedElf &Elf = File.tables().Elf;
  Elf64::RelrRange Words;
  if (Error Err = Elf.relrs(Header).moveInto(Words))
    return Err;
  for (const Elf64::Rel &Row : Elf.decode_relrs(Words)) {
    auto Place = LinkAddress(uint64_t(Row.r_offset));
    Visit({.Form = Relocation::Kind::Absolute,
           .Source = Relocation::Table::Packed,
           .Type = Row.getType(/*isMips64EL=*/false),
           .Place = Place,
           .Addend = ByteCursor(File.bytesFrom(Place)).read<int64_t>(),
           .Size = sizeof(int64_t)});
  }
  return Error::success();
}

Error forEachRelocation(const ElfFile &File, RelocationVisitor Visit) {
  std::span<const Section> Sections = File.sections();
  for (const Elf64::Shdr &Header : File.tables().Headers) {
    bool IsOfLoaded =
        (Header.sh_flags & SHF_ALLOC) ||
        (Header.sh_info < Sections.size() && Sections[Header.sh_info].IsLoaded);
    if (!IsOfLoaded ||
        (Header.sh_type != SHT_RELA && Header.sh_type != SHT_RELR))
      continue;
    auto *VisitTable = Header.sh_type == SHT_RELA ? visitRela : visitRelr;
    if (Error Err = VisitTable(File, Header, Visit))
      return File.damaged(std::move(Err));
  }
  return Error::success();
}

Expected<std::vector<Relocation>> readDynamicRelocations(const ElfFile &File) {
  std::vector<Relocation> Rows;
  Error Err = forEachRelocation(File, [&](const Relocation &Entry) {
    if (Entry.Source != Relocation::Table::Static)
      Rows.push_back(Entry);
  });
  if (Err)
    return Err;
  return Rows;
}

Error forEachRelocationOf(const ElfFile &File, const Section &Home,
                          RelocationVisitor Visit) {
  for (const Elf64::Shdr &Header : File.tables().Headers)
    if (Header.sh_type == SHT_RELA && !(Header.sh_flags & SHF_ALLOC) &&
        Header.sh_info == &Home - File.sections().data())
      if (Error Err = visitRela(File, Header, Visit))
        return File.damaged(std::move(Err));
  return Error::success();
}

LinkAddress readPointer(const ElfFile &File, LinkAddress Place, unsigned Size) {
  ByteCursor Field(File.bytesFrom(Place));
  return Size == 4 ? LinkAddress(Field.read<uint32_t>())
                   : Field.read<LinkAddress>();
}

std::span<const Relocation> placedIn(std::span<const Relocation> Sorted,
                                     LinkAddress Start, uint64_t Size) {
  auto From = [&](LinkAddress Place) {
    return std::ranges::lower_bound(Sorted, Place, {}, &Relocation::Place);
  };
  return {From(Start), From(Start + Size)};
}

} // namespace zbrs
