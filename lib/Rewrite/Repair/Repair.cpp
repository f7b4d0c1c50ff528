//===- Repair.cpp - Makes llvm-bolt's output fit to ship ------------------===//

#include "zbrs/Rewrite/Repair.h"

#include "DynamicRelocations.h"
#include "HeaderRoom.h"
#include "ProgramHeaders.h"

#include "zbrs/Elf/ElfTables.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/BLAKE3.h"

using namespace llvm::ELF;

namespace zbrs {

Error checkRepairable(const ElfFile &Input) {
  // One for the new code, and perhaps one for .eh_frame_hdr.
  const ElfTables &Tables = Input.tables();
  size_t Added = Tables.findSegment(PT_GNU_EH_FRAME) ? 1 : 2;
  return planHeaderRoom(Input, Input, Tables.Segments.size() + Added)
      .takeError();
}

/// llvm-bolt takes an absolute address just past the last function for that
/// function's start (RewriteInstance::handleRelocation). No section moves, so
/// the relocation is not needed.
static void detachEndMarkers(ElfImage &Copy) {
  const ElfFile &File = Copy.file();
  if (File.architecture() != Architecture::X86)
    return;
  auto EndsCode = [&](const Elf64::Sym &Sym) {
    if (Sym.getType() != STT_NOTYPE || Sym.st_shndx >= File.sections().size())
      return false;
    const Section &Home = File.sections()[Sym.st_shndx];
    return Home.IsCode && Sym.st_value == raw(Home.end());
  };
  const ParsedElf &Elf = File.tables().Elf;
  for (const Elf64::Shdr &Header : File.tables().Headers) {
    if (Header.sh_type != SHT_RELA || (Header.sh_flags & SHF_ALLOC))
      continue;
    auto Rows = llvm::expectedToStdOptional(Elf.relas(Header));
    auto Table =
        llvm::expectedToStdOptional(SymbolTable::linkedTo(Elf, Header));
    if (Rows && Table)
      for (const Elf64::Rela &Row : *Rows)
        if (uint32_t Index = Row.getSymbol(/*isMips64EL=*/false);
            Index < Table->Rows.size() && EndsCode(Table->Rows[Index]))
          Copy.edit(&Row)->setType(R_X86_64_NONE, /*IsMips64EL=*/false);
  }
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

void adjustSymbols(ElfImage &Copy) {
  detachEndMarkers(Copy);
  localiseNamesakes(Copy);
}

static ByteBuffer withoutDirectory(Bytes Note, StringRef Directory) {
  ByteCursor Fields(Note);
  auto Header = Fields.read<Elf64_Nhdr>();
  StringRef Name = asText(Fields.take(llvm::alignTo(Header.n_namesz, 4)));
  std::string Text = llvm::join(
      llvm::split(asText(Fields.take(Header.n_descsz)), Directory), "");
  Header.n_descsz = Text.size();
  ByteBuffer Result{
      {reinterpret_cast<char *>(&Header), sizeof(Header)}, Name, Text};
  Result.resize(llvm::alignTo(Result.size(), 4));
  return Result;
}

/// llvm-bolt only flips the last bit, so all outputs of one input would share
/// an id. That end is kept, by which an output is known for its input's.
static void renewBuildId(ElfImage &Image) {
  const ElfFile &File = Image.file();
  std::string Id(asText(File.buildId().bytes()));
  size_t Size = Id.size() - BuildId::inheritedSize(Id.size());
  auto Hash = llvm::BLAKE3::hash(llvm::arrayRefFromStringRef(Image.contents()));
  for (auto [Each, Header] : llvm::zip(File.sections(), File.tables().Headers))
    if (Header.sh_type == SHT_NOTE || Each.Name == OldHeadersSectionName)
      if (size_t At = asText(Each.Contents).find(Id); At != StringRef::npos)
        std::copy_n(Hash.begin(), Size, Image.edit(Each.Contents.data() + At));
}

Expected<ElfImage> repairOutput(const ElfFile &Input, const ElfFile &Output,
                                const MovedFunctions &Moved,
                                const RepairOptions &Options) {
  Expected<ElfImage> Image = restoreProgramHeaders(Input, Output);
  if (!Image)
    return Image;
  if (Error Err = repairDynamicRelocations(Input, Moved, *Image))
    return Err;

  SectionContents Replaced;
  if (const Section *Note = Image->file().findSection(".note.bolt_info"))
    Replaced[".note.bolt_info"] =
        withoutDirectory(Note->Contents, Options.TemporaryDirectory);
  CopyOptions Copying{.Removed = SeparateDebugSections};
  if (Options.Mask) {
    if (Error Err = Options.Mask->remove(*Image, Replaced))
      return Err;
    Copying.Compression = Options.Mask->compression();
  }
  if (Error Err = Image->replaceSections(Replaced))
    return Err;
  Expected<ElfImage> Result = copyElf(Image->file(), Copying);
  if (Result)
    renewBuildId(*Result);
  return Result;
}

} // namespace zbrs
