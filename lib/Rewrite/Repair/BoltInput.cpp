//===- BoltInput.cpp - Adjusts the copy that llvm-bolt gets ---------------===//

#include "BoltInput.h"

#include "zbrs/Elf/ElfTables.h"

#include "llvm/ADT/BitVector.h"

using namespace llvm::ELF;

namespace zbrs {

/// Whether llvm-bolt would point a reference to \p Sym at something else
/// (RewriteInstance::handleRelocation).
static bool isMisresolved(const ElfFile &File, const SymbolTable &Table,
                          const Elf64::Sym &Sym) {
  // It takes the resolver for the ifunc, and moves _end past its new code.
  if (Sym.getType() == STT_GNU_IFUNC || Table.nameOf(Sym) == "_end")
    return true;
  // It takes an address just past the last function for that function's start.
  if (Sym.getType() != STT_NOTYPE || Sym.st_shndx >= File.sections().size())
    return false;
  const Section &Home = File.sections()[Sym.st_shndx];
  return Home.IsCode && Sym.st_value == raw(Home.end());
}

/// The linker has resolved these to a PLT slot or to the end of a section.
/// Neither moves, so x86-64 code is right without its relocation.
static void dropMisresolvedRelocations(ElfImage &Copy) {
  const ElfFile &File = Copy.file();
  if (File.architecture() != Architecture::X86)
    return;
  const ParsedElf &Elf = File.tables().Elf;
  auto Table =
      llvm::expectedToStdOptional(SymbolTable::find(File.tables(), SHT_SYMTAB));
  if (!Table)
    return;
  llvm::BitVector IsDropped(Table->Rows.size());
  for (auto [Index, Sym] : llvm::enumerate(Table->Rows))
    IsDropped[Index] = isMisresolved(File, *Table, Sym);
  for (const Elf64::Shdr &Header : File.tables().Headers)
    if (Header.sh_type == SHT_RELA && !(Header.sh_flags & SHF_ALLOC))
      if (auto Rows = llvm::expectedToStdOptional(Elf.relas(Header)))
        for (const Elf64::Rela &Row : *Rows)
          if (uint32_t Index = Row.getSymbol(/*isMips64EL=*/false);
              Index < IsDropped.size() && IsDropped[Index])
            Copy.edit(&Row)->setType(R_X86_64_NONE, /*IsMips64EL=*/false);
}

/// lld and mold give all versions of a symbol one name in .symtab, and
/// llvm-bolt refuses that of globals (RewriteInstance::discoverFileObjects).
static void localiseNamesakes(ElfImage &Copy) {
  auto Table = llvm::expectedToStdOptional(
      SymbolTable::find(Copy.file().tables(), SHT_SYMTAB));
  if (!Table)
    return;
  llvm::DenseMap<StringRef, const Elf64::Sym *> Globals;
  for (const Elf64::Sym &Row : Table->Rows)
    if (Row.getBinding() != STB_LOCAL && Row.isDefined())
      if (auto [First, IsNew] = Globals.try_emplace(Table->nameOf(Row), &Row);
          !IsNew)
        for (const Elf64::Sym *Each : {First->second, &Row})
          Copy.edit(Each)->setBinding(STB_LOCAL);
}

/// Gives each of \p Functions a symbol. They are global and come last, so no
/// index changes.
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
  localiseNamesakes(Copy);
  // Only a symbol tells where a function has gone. These get the name that
  // llvm-bolt would make up for them, which is the one in the profile.
  std::vector<FunctionId> Nameless;
  for (auto [Id, Each] : llvm::enumerate(Program.functions()))
    if (Each.Source == Function::Origin::Frame &&
        !Program.file().sectionAt(Each.Address)->Name.contains("plt"))
      Nameless.push_back(Id);
  return addSymbols(Program, Nameless, Copy,
                    [&](FunctionId Id) { return Program.function(Id).name(); });
}

Error markSkipped(const Binary &Program, std::span<const FunctionId> Skipped,
                  ElfImage &Copy) {
  return addSymbols(Program, Skipped, Copy, [](FunctionId Id) {
    return (SkipMarkPrefix + Twine(Id)).str();
  });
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
