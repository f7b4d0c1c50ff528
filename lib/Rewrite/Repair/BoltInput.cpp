//===- BoltInput.cpp - Adjusts the copy that llvm-bolt gets ---------------===//

#include "BoltInput.h"

#include "zbrs/Elf/ElfTables.h"

#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/SmallSet.h"

using namespace llvm::ELF;

namespace zbrs {

/// Returns no symbols if the table is damaged.
static SymbolTable symbolsOf(const ElfFile &File, uint32_t Type) {
  return llvm::expectedToStdOptional(SymbolTable::find(File.tables(), Type))
      .value_or(SymbolTable());
}

/// Whether llvm-bolt would point a reference to \p Sym at something else
/// (RewriteInstance::handleRelocation).
static bool isMisresolved(const ElfFile &File, const SymbolTable &Table,
                          const Elf64::Sym &Sym) {
  // llvm-bolt confuses an ifunc with its resolver, and moves _end.
  if (Sym.getType() == STT_GNU_IFUNC || Table.nameOf(Sym) == "_end")
    return true;
  // llvm-bolt resolves the end of a code section to its last function's start.
  if (Sym.getType() != STT_NOTYPE || Sym.st_shndx >= File.sections().size())
    return false;
  const Section &Home = File.sections()[Sym.st_shndx];
  return Home.IsCode && Sym.st_value == raw(Home.end());
}

/// Drops the relocations that llvm-bolt would misresolve. Their targets are PLT
/// slots or ends of sections, which do not move, so the linked x86-64 code
/// stays right without them.
static void dropMisresolvedRelocations(ElfImage &Copy) {
  const ElfFile &File = Copy.file();
  if (File.architecture() != Architecture::X86)
    return;
  const ParsedElf &Elf = File.tables().Elf;
  SymbolTable Table = symbolsOf(File, SHT_SYMTAB);
  llvm::BitVector IsDropped(Table.Rows.size());
  for (auto [Index, Sym] : llvm::enumerate(Table.Rows))
    IsDropped[Index] = isMisresolved(File, Table, Sym);
  for (const Elf64::Shdr &Header : File.tables().Headers)
    if (Header.sh_type == SHT_RELA && !(Header.sh_flags & SHF_ALLOC))
      if (auto Rows = llvm::expectedToStdOptional(Elf.relas(Header)))
        for (const Elf64::Rela &Row : *Rows)
          if (uint32_t Index = Row.getSymbol(/*isMips64EL=*/false);
              Index < IsDropped.size() && IsDropped[Index])
            Copy.edit(&Row)->setType(R_X86_64_NONE, /*IsMips64EL=*/false);
}

/// llvm-bolt puts all relocations of one type in one table, which overflows if
/// the linker has used two (patchELFAllocatableRelaSections). So hide the rows
/// of .rela.dyn whose type another table has; repairLoaderTables() restores
/// them.
static void hideMisfiledRelocations(ElfImage &Copy) {
  const ElfFile &File = Copy.file();
  const Section *General = File.findSection(".rela.dyn"),
                *Plt = File.findSection(".rela.plt");
  if (!General)
    return;
  llvm::SmallSet<uint32_t, 4> Elsewhere;
  if (File.tables().findSection(SHT_RELR))
    Elsewhere.insert(File.tables().Elf.getRelativeRelocationType());
  if (Plt)
    for (const Elf64::Rela &Row : entriesOf<Elf64::Rela>(*Plt))
      Elsewhere.insert(Row.getType(/*isMips64EL=*/false));
  for (const Elf64::Rela &Row : entriesOf<Elf64::Rela>(*General))
    if (Elsewhere.contains(Row.getType(/*isMips64EL=*/false)))
      Copy.edit(&Row)->r_info = 0;
}

/// llvm-bolt names a PLT slot after the first alias of its symbol, and so
/// confuses the slots of two aliases
/// (RewriteInstance::createPLTBinaryFunction). So give the dynamic symbols
/// names that no function has; repairLoaderTables() restores them.
static void renameAliasSlots(ElfImage &Copy) {
  SymbolTable Table = symbolsOf(Copy.file(), SHT_DYNSYM);
  std::map<uint64_t, llvm::SmallVector<StringRef, 1>> NamesByAddress;
  for (StringRef Name : {".rela.plt", ".rela.dyn"})
    if (const Section *Rows = Copy.file().findSection(Name))
      for (const Elf64::Rela &Row : entriesOf<Elf64::Rela>(*Rows))
        if (uint32_t Index = Row.getSymbol(/*isMips64EL=*/false);
            Index < Table.Rows.size() && Table.Rows[Index].isDefined() &&
            Table.Rows[Index].getType() == STT_FUNC &&
            llvm::is_contained<uint32_t>(
                {R_X86_64_JUMP_SLOT, R_X86_64_GLOB_DAT, R_AARCH64_JUMP_SLOT},
                Row.getType(/*isMips64EL=*/false)))
          NamesByAddress[Table.Rows[Index].st_value].push_back(
              Table.nameOf(Table.Rows[Index]));
  for (const auto &Names : llvm::make_second_range(NamesByAddress))
    if (Names.size() > 1)
      for (StringRef Name : Names)
        if (!Name.empty())
          *Copy.edit(Name.bytes_begin()) |= 0x80;
}

/// lld and mold give all versions of a symbol the same name in .symtab, and
/// llvm-bolt rejects duplicate globals (RewriteInstance::discoverFileObjects).
static void localiseDuplicateGlobals(ElfImage &Copy) {
  SymbolTable Table = symbolsOf(Copy.file(), SHT_SYMTAB);
  llvm::DenseMap<StringRef, const Elf64::Sym *> Globals;
  for (const Elf64::Sym &Row : Table.Rows)
    if (Row.getBinding() != STB_LOCAL && Row.isDefined())
      if (auto [First, IsNew] = Globals.try_emplace(Table.nameOf(Row), &Row);
          !IsNew)
        for (const Elf64::Sym *Each : {First->second, &Row})
          Copy.edit(Each)->setBinding(STB_LOCAL);
}

/// llvm-bolt takes the code at the address of an empty fragment for a part of
/// two functions, and gives it to both in DWARF
/// (BinaryFunction::getOutputAddressRanges). So take the empty one's name.
static void hideEmptyFragments(const Binary &Program, ElfImage &Copy) {
  SymbolTable Table = symbolsOf(Copy.file(), SHT_SYMTAB);
  for (const Elf64::Sym &Row : Table.Rows)
    if (!Row.st_size && Row.getType() == STT_FUNC &&
        Program.isEmptyFragment(Table.nameOf(Row),
                                LinkAddress{uint64_t(Row.st_value)}))
      Copy.edit(&Row)->st_name = 0;
}

/// Adds a symbol for each of \p Functions. The symbols are global and are
/// appended, so no existing symbol's index changes.
static Error addSymbols(const Binary &Program,
                        std::span<const FunctionId> Functions, ElfImage &Copy,
                        llvm::function_ref<std::string(FunctionId)> NameOf) {
  const ElfFile &File = Copy.file();
  const Section *Symbols = File.findSection(".symtab"),
                *Names = File.findSection(".strtab");
  if (Functions.empty() || !Symbols || !Names)
    return Error::success();
  SectionContents Replaced;
  ByteBuffer &Rows = Replaced[".symtab"] = asText(Symbols->Contents);
  ByteBuffer &Text = Replaced[".strtab"] = asText(Names->Contents);
  for (FunctionId Id : Functions) {
    const Function &Each = Program.function(Id);
    Elf64::Sym Row{};
    Row.st_name = Text.size();
    Row.setBindingAndType(STB_GLOBAL, STT_FUNC);
    Row.st_shndx = File.sectionAt(Each.Address) - File.sections().data();
    Row.st_value = raw(Each.Address);
    Row.st_size = Each.Size;
    Rows += StringRef(reinterpret_cast<const char *>(&Row), sizeof(Row));
    Text += NameOf(Id) + '\0';
  }
  return Copy.replaceSections(Replaced);
}

Error adjustInput(const Binary &Program, ElfImage &Copy) {
  dropMisresolvedRelocations(Copy);
  hideMisfiledRelocations(Copy);
  renameAliasSlots(Copy);
  localiseDuplicateGlobals(Copy);
  hideEmptyFragments(Program, Copy);
  // findMovedFunctions() needs a symbol for every function. Those known only
  // from an FDE get the name that llvm-bolt would make up, which the profile
  // uses too.
  std::vector<FunctionId> Nameless;
  for (auto [Id, Each] : llvm::enumerate(Program.functions()))
    if (Each.Source == Function::Origin::Frame &&
        !Program.file().sectionAt(Each.Address)->Name.contains("plt"))
      Nameless.push_back(Id);
  return addSymbols(Program, Nameless, Copy,
                    [&](FunctionId Id) { return Program.function(Id).name(); });
}

void relax(const GotCall &Call, ElfImage &Copy) {
  constexpr uint64_t Addr32Call = 0xe867, Size = 6;
  Copy.write(Call.Place, Addr32Call | (Call.Callee - (Call.Place + Size)) << 16,
             Size);
}

Error addMarks(const Binary &Program,
               const std::map<FunctionId, std::string> &Marks, ElfImage &Copy) {
  return addSymbols(
      Program, llvm::to_vector(llvm::make_first_range(Marks)), Copy,
      [&](FunctionId Id) { return Marks.at(Id) + std::to_string(Id); });
}

void clearBtiProperty(ElfImage &Copy) {
  const Section *Note = Copy.file().findSection(".note.gnu.property");
  if (!Note || Copy.file().architecture() != Architecture::AArch64)
    return;
  ByteCursor Properties(Note->Contents);
  Properties.skip(sizeof(Elf64_Nhdr) + sizeof("GNU"));
  while (!Properties.empty()) {
    auto Type = Properties.read<uint32_t>();
    Bytes Value =
        Properties.take(llvm::alignTo(Properties.read<uint32_t>(), 8));
    if (Type == GNU_PROPERTY_AARCH64_FEATURE_1_AND && !Value.empty())
      *Copy.edit(Value.data()) &= ~GNU_PROPERTY_AARCH64_FEATURE_1_BTI;
  }
}

} // namespace zbrs
