//===- ElfFile.cpp - A linked ELF file ------------------------------------===//

#include "zbrs/Elf/ElfFile.h"

#include "KernelModule.h"

#include "zbrs/Elf/Bat.h"
#include "zbrs/Elf/ElfTables.h"
#include "zbrs/Support/Decompress.h"
#include "zbrs/Support/Failure.h"

using namespace llvm::ELF;

namespace zbrs {
namespace {

Error checkHeader(StringRef Path, const Elf64::Ehdr &Header) {
  if (Header.getFileClass() != ELFCLASS64 ||
      Header.getDataEncoding() != ELFDATA2LSB ||
      (Header.e_machine != EM_X86_64 && Header.e_machine != EM_AARCH64))
    return fail("'" + Path + "' is for an unsupported machine",
                "give a 64-bit x86-64 or AArch64 program or library");
  if (Header.e_type != ET_EXEC && Header.e_type != ET_DYN &&
      Header.e_type != ET_REL)
    return fail("'" + Path + "' is neither a program nor a shared library",
                "give the file that was running during the recording");
  return Error::success();
}

Symbol::Kind kindOf(const Elf64::Sym &Row) {
  if (Row.getType() == STT_FUNC)
    return Symbol::Kind::Function;
  if (Row.getType() == STT_GNU_IFUNC)
    return Symbol::Kind::Ifunc;
  return Row.getType() == STT_NOTYPE ? Symbol::Kind::Untyped
                                     : Symbol::Kind::Other;
}

std::optional<DataRelocation::Kind> kindOfX86Relocation(uint32_t Type) {
  switch (Type) {
  case R_X86_64_64:
  case R_X86_64_RELATIVE:
    return DataRelocation::Kind::Absolute;
  case R_X86_64_PC32:
    return DataRelocation::Kind::PCRelative;
  case R_X86_64_GLOB_DAT:
  case R_X86_64_JUMP_SLOT:
    return DataRelocation::Kind::Import;
  case R_X86_64_IRELATIVE:
    return DataRelocation::Kind::Resolved;
  default:
    return std::nullopt;
  }
}

std::optional<DataRelocation::Kind> kindOfAArch64Relocation(uint32_t Type) {
  switch (Type) {
  case R_AARCH64_ABS64:
  case R_AARCH64_RELATIVE:
  case R_AARCH64_ADD_ABS_LO12_NC:
    return DataRelocation::Kind::Absolute;
  case R_AARCH64_GLOB_DAT:
  case R_AARCH64_JUMP_SLOT:
    return DataRelocation::Kind::Import;
  case R_AARCH64_IRELATIVE:
    return DataRelocation::Kind::Resolved;
  default:
    return std::nullopt;
  }
}

Error visitRelocations(const ParsedElf &Elf, const Elf64::Shdr &Header,
                       llvm::function_ref<void(const DataRelocation &)> Visit) {
  Elf64::RelaRange Rows;
  if (Error Err = Elf.relas(Header).moveInto(Rows))
    return Err;
  SymbolTable Symbols;
  if (Error Err = SymbolTable::linkedTo(Elf, Header).moveInto(Symbols))
    return Err;
  auto *KindOf = Elf.getHeader().e_machine == EM_AARCH64
                     ? kindOfAArch64Relocation
                     : kindOfX86Relocation;
  for (const Elf64::Rela &Row : Rows) {
    auto Type = KindOf(Row.getType(/*isMips64EL=*/false));
    if (!Type)
      continue;
    DataRelocation Entry{*Type, bool(Header.sh_flags & SHF_ALLOC),
                         LinkAddress(uint64_t(Row.r_offset)),
                         LinkAddress(int64_t(Row.r_addend))};
    uint32_t Index = Row.getSymbol(/*isMips64EL=*/false);
    if (Index && Index < Symbols.Rows.size()) {
      Entry.Target = Entry.Target + Symbols.Rows[Index].st_value;
      if (*Type == DataRelocation::Kind::Import)
        Entry.Name = Symbols.nameOf(Symbols.Rows[Index]);
    }
    Visit(Entry);
  }
  return Error::success();
}

/// Alignment and unused address space can become padding in a rewritten file.
/// This is the largest huge page below a gigabyte, that of AArch64 with 16 KB
/// pages.
constexpr uint64_t MaxPadding = 32 << 20;

Error checkAlignment(const Twine &Owner, uint64_t Alignment, uint64_t Limit) {
  if (Alignment <= Limit && (!Alignment || llvm::isPowerOf2_64(Alignment)))
    return Error::success();
  return fail(formatv("{0} has an alignment of {1:x}", Owner, Alignment));
}

bool holds(const Elf64::Phdr &Segment, const Elf64::Shdr &Header) {
  uint64_t Offset = Header.sh_addr - Segment.p_vaddr;
  if (Segment.p_type != PT_LOAD || Offset > Segment.p_memsz ||
      Header.sh_size > Segment.p_memsz - Offset)
    return false;
  return Header.sh_type == SHT_NOBITS ||
         (Header.sh_offset == Segment.p_offset + Offset &&
          Offset + Header.sh_size <= Segment.p_filesz);
}

/// Whether the section takes up addresses in a segment, as .tbss does not.
bool takesAddresses(const Elf64::Shdr &Header) {
  return (Header.sh_flags & SHF_ALLOC) && Header.sh_size &&
         !(Header.sh_type == SHT_NOBITS && (Header.sh_flags & SHF_TLS));
}

Error checkSegment(const Twine &Name, const Elf64::Phdr &Segment,
                   const ElfTables &File) {
  uint64_t FileSize = File.Elf.getBufSize();
  if (Segment.p_filesz && (Segment.p_offset > FileSize ||
                           Segment.p_filesz > FileSize - Segment.p_offset))
    return fail(Name + " reaches past the end of the file");
  if (Segment.p_type != PT_LOAD)
    return Error::success();
  if (Segment.p_filesz > Segment.p_memsz)
    return fail(Name + " is larger in the file than in memory");
  if (Segment.p_align && (Segment.p_vaddr - Segment.p_offset) % Segment.p_align)
    return fail(Name + " has an address that does not fit its offset");
  uint64_t Used = Segment.p_filesz;
  for (const Elf64::Shdr &Header : File.Headers)
    if (takesAddresses(Header) && holds(Segment, Header))
      Used = std::max<uint64_t>(Used, Header.sh_addr + Header.sh_size -
                                          Segment.p_vaddr);
  if (Segment.p_memsz - Used > MaxPadding)
    return fail(Name + " is far larger than its sections");
  return Error::success();
}

} // namespace

ElfFile::ElfFile(StringRef Path) : Path(Path) {}
ElfFile::~ElfFile() = default;

Expected<std::unique_ptr<ElfFile>> ElfFile::openPath(StringRef Path,
                                                     bool IsVolatile) {
  if (isCompressedPath(Path) && !nameKernelFile(Path).empty()) {
    auto Plain = readCompressed(Path);
    return Plain ? open(std::move(*Plain)) : Plain.takeError();
  }
  // LLVM maps even a volatile file, unless it needs a null terminator.
  auto Mapping = llvm::MemoryBuffer::getFile(
      Path, /*IsText=*/false,
      /*RequiresNullTerminator=*/IsVolatile, IsVolatile);
  if (!Mapping)
    return failErrno(Mapping.getError().value(), "cannot read '" + Path + "'",
                     "give the path of the program, library or vmlinux");
  return open(std::move(*Mapping));
}

Expected<std::unique_ptr<ElfFile>>
ElfFile::open(std::unique_ptr<llvm::MemoryBuffer> Image) {
  Expected<std::unique_ptr<ElfFile>> Result = open(*Image);
  // A module has an image of its own by now.
  if (Result && !(*Result)->File->Mapping)
    (*Result)->File->Mapping = std::move(Image);
  return Result;
}

Expected<std::unique_ptr<ElfFile>> ElfFile::open(llvm::MemoryBufferRef Image) {
  StringRef Path = Image.getBufferIdentifier(), Contents = Image.getBuffer();
  constexpr size_t BootHeaderOffset = 0x202;
  if (!Contents.starts_with(ElfMagic) &&
      Contents.substr(BootHeaderOffset).starts_with("HdrS"))
    return fail("'" + Path + "' is a kernel for booting, and has no symbols",
                "give the vmlinux of that build, from its build tree or its "
                "debug package");
  if (!Contents.starts_with(ElfMagic))
    return fail("'" + Path + "' is not an ELF file",
                Contents.starts_with("#!")
                    ? "it is a script; give the program that it starts"
                    : "give the program or library");

  std::unique_ptr<ElfFile> Result(new ElfFile(Path));
  Expected<ParsedElf> Elf = ParsedElf::create(Contents);
  if (!Elf)
    return Result->damaged(Elf.takeError());
  if (Error Err = checkHeader(Path, Elf->getHeader()))
    return Err;
  Result->File = std::make_unique<ElfTables>(ElfTables{std::move(*Elf)});
  if (Error Err = Result->readSections())
    return Result->damaged(std::move(Err));
  if (Result->File->Elf.getHeader().e_type == ET_REL) {
    if (!Result->findSection(".gnu.linkonce.this_module"))
      return fail(
          "'" + Path + "' is a relocatable object file",
          "give the program, library or vmlinux that it was linked into");
    auto Linked = linkModule(*Result);
    return Linked ? open(std::move(*Linked)) : Linked.takeError();
  }
  if (Error Err = Result->readSegments())
    return Result->damaged(std::move(Err));
  return Result;
}

llvm::MemoryBufferRef ElfFile::image() const {
  return {asText({File->Elf.base(), File->Elf.getBufSize()}), Path};
}

Architecture ElfFile::architecture() const {
  return File->Elf.getHeader().e_machine == EM_AARCH64 ? Architecture::AArch64
                                                       : Architecture::X86;
}

Error ElfFile::damaged(Error Cause) const {
  return fail("'" + Path + "' is damaged: " + toString(std::move(Cause)),
              "copy or link it again");
}

Error ElfFile::checkLayout() const {
  uint64_t Limit = std::max<uint64_t>(MaxPadding, File->Elf.getBufSize());
  for (auto [Index, Segment] : llvm::enumerate(File->Segments)) {
    std::string Name = formatv("program header {0}", Index);
    if (Error Err = checkAlignment(Name, Segment.p_align, Limit))
      return damaged(std::move(Err));
    if (Error Err = checkSegment(Name, Segment, *File))
      return damaged(std::move(Err));
  }
  for (auto [Each, Header] : llvm::zip(Sections, File->Headers)) {
    std::string Name = formatv("the section '{0}'", Each.Name);
    if (Error Err = checkAlignment(Name, Header.sh_addralign, Limit))
      return damaged(std::move(Err));
    if (takesAddresses(Header) &&
        llvm::none_of(File->Segments,
                      [&Wanted = Header](const Elf64::Phdr &Segment) {
                        return holds(Segment, Wanted);
                      }))
      return damaged(fail(Name + " does not lie where a segment loads it"));
  }
  return Error::success();
}

Error ElfFile::readSegments() {
  if (Error Err = File->Elf.program_headers().moveInto(File->Segments))
    return Err;
  for (const Elf64::Phdr &Header : File->Segments)
    if (Header.p_type == PT_LOAD && (Header.p_flags & PF_X))
      Segments.push_back({Header.p_offset, Header.p_filesz,
                          LinkAddress(uint64_t(Header.p_vaddr))});
  if (Segments.empty() ||
      !isKernel(RuntimeAddress(raw(Segments.front().Address))))
    return Error::success();
  for (CodeSegment &Each : Segments)
    Each.Offset = Each.Address - Segments.front().Address;
  // Before Linux 4.13, a module did not name itself.
  StringRef Module = readModuleInfo(*this, "name");
  KernelName = !findSection(".gnu.linkonce.this_module") ? VmlinuxName.str()
               : Module.empty()                          ? nameKernelFile(Path)
                                                         : nameModule(Module);
  return Error::success();
}

Error ElfFile::readSections() {
  const ParsedElf &Elf = File->Elf;
  if (Error Err = Elf.sections().moveInto(File->Headers))
    return Err;
  for (const Elf64::Shdr &Header : File->Headers) {
    Section &Entry = Sections.emplace_back();
    if (Error Err = Elf.getSectionName(Header).moveInto(Entry.Name))
      return Err;
    Entry.IsLoaded = Header.sh_flags & SHF_ALLOC;
    if (!Entry.IsLoaded && Entry.Name.starts_with(StrippedPrefix) &&
        Entry.Name.substr(StrippedPrefix.size()).starts_with("."))
      Entry.Name.consume_front(StrippedPrefix);
    Entry.IsCompressed = Header.sh_flags & SHF_COMPRESSED;
    if (Entry.IsLoaded && Entry.IsCompressed)
      return fail(Entry.Name + " is loaded, yet marked as compressed");
    if (Header.sh_type == SHT_RELA)
      if (Error Err = Elf.getSection(Header.sh_info).takeError())
        return Err;
    Entry.Address = LinkAddress(uint64_t(Header.sh_addr));
    Entry.Size = Header.sh_size;
    Entry.Alignment = std::max<uint64_t>(Header.sh_addralign, 1);
    Entry.Type = Header.sh_type;
    Entry.IsCode = Entry.IsLoaded && (Header.sh_flags & SHF_EXECINSTR);
    Entry.IsWritable = Header.sh_flags & SHF_WRITE;
    if (Header.sh_type == SHT_NOBITS)
      continue;
    if (Error Err = Elf.getSectionContents(Header).moveInto(Entry.Contents))
      return Err;
    if (Header.sh_type == SHT_NOTE && Entry.IsLoaded && Id.empty())
      Id = BuildId::fromNotes(Entry.Contents, Header.sh_addralign == 8 ? 8 : 4);
  }
  IsBoltOutput = findSection(".note.bolt_info") ||
                 findSection(".bolt.org.text") || findSection(BatSectionName);
  return Error::success();
}

std::optional<FileOffset> ElfFile::codeOffset(LinkAddress Address) const {
  for (const CodeSegment &Segment : Segments)
    if (Address - Segment.Address < Segment.Size)
      return FileOffset(Segment.Offset + (Address - Segment.Address));
  return std::nullopt;
}

bool ElfFile::hasFixedAddress() const {
  return File->Elf.getHeader().e_type == ET_EXEC;
}

const Section *ElfFile::findSection(StringRef Name) const {
  auto Found = std::ranges::find(Sections, Name, &Section::Name);
  return Found == Sections.end() ? nullptr : &*Found;
}

const Section *ElfFile::sectionAt(LinkAddress Address) const {
  // Backwards, because .tbss overlaps the sections that follow it.
  for (const Section &Candidate : llvm::reverse(Sections))
    if (Candidate.IsLoaded && Candidate.contains(Address))
      return &Candidate;
  return nullptr;
}

Bytes ElfFile::bytesFrom(LinkAddress Address) const {
  const Section *Home = sectionAt(Address);
  if (!Home || Home->Contents.empty())
    return {};
  return Home->Contents.subspan(Address - Home->Address);
}

Error ElfFile::forEachSymbol(
    llvm::function_ref<void(const Symbol &)> Visit) const {
  Expected<SymbolTable> Table = SymbolTable::find(*File, SHT_SYMTAB);
  if (!Table)
    return damaged(Table.takeError());

  uint32_t Unit = 0;
  for (const Elf64::Sym &Row : Table->Rows) {
    if (Row.getType() == STT_FILE) {
      ++Unit;
      continue;
    }
    const Section *Home =
        Row.st_shndx < Sections.size() ? &Sections[Row.st_shndx] : nullptr;
    StringRef Name = Table->nameOf(Row);
    if (!Name.empty() && (Home ? Home->IsLoaded : Row.isAbsolute()))
      Visit({Name, LinkAddress(uint64_t(Row.st_value)), Row.st_size, Home, Unit,
             kindOf(Row), Row.getBinding() == STB_LOCAL});
  }
  return Error::success();
}

Expected<std::vector<StringRef>> ElfFile::readUnitNames() const {
  Expected<SymbolTable> Table = SymbolTable::find(*File, SHT_SYMTAB);
  if (!Table)
    return damaged(Table.takeError());
  std::vector<StringRef> Names(1); // For symbols that come before any file.
  for (const Elf64::Sym &Row : Table->Rows)
    if (Row.getType() == STT_FILE)
      Names.push_back(Table->nameOf(Row));
  return Names;
}

Error ElfFile::forEachDataRelocation(
    llvm::function_ref<void(const DataRelocation &)> Visit) const {
  // AArch64 code holds data, and builds addresses in several instructions.
  bool ReadsCode = architecture() == Architecture::AArch64;
  auto IsData = [&](uint32_t Index) {
    return Index < Sections.size() && Sections[Index].IsLoaded &&
           (ReadsCode || !Sections[Index].IsCode) &&
           Sections[Index].Name != ".eh_frame";
  };
  for (const Elf64::Shdr &Header : File->Headers)
    if (Header.sh_type == SHT_RELA &&
        ((Header.sh_flags & SHF_ALLOC) || IsData(Header.sh_info)))
      if (Error Err = visitRelocations(File->Elf, Header, Visit))
        return damaged(std::move(Err));
  return Error::success();
}

StringRef ElfFile::soname() const {
  const Section *Names = findSection(".dynstr");
  // Not PT_DYNAMIC, which in a debug file can reach past the end of the file.
  const Section *Entries = findSection(".dynamic");
  if (Names && Entries)
    for (const Elf64::Dyn &Entry : entriesOf<Elf64::Dyn>(*Entries))
      if (Entry.d_tag == llvm::ELF::DT_SONAME)
        return asText(Names->Contents).substr(Entry.getVal()).split('\0').first;
  return "";
}

} // namespace zbrs
