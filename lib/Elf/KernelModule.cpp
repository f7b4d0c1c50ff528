//===- KernelModule.cpp - Links a kernel module as the kernel does --------===//

#include "KernelModule.h"

#include "zbrs/Elf/ElfTables.h"
#include "zbrs/Support/Failure.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Object/Decompressor.h"
#include "llvm/Support/SmallVectorMemoryBuffer.h"

namespace zbrs {

using namespace llvm::ELF;

/// Where x86-64 has its modules, so that their 32-bit relocations fit.
constexpr uint64_t ModuleBase = 0xffff'ffff'c000'0000;

StringRef readModuleInfo(const ElfFile &Module, StringRef Key) {
  if (const Section *Info = Module.findSection(".modinfo"))
    for (StringRef Entry : llvm::split(asText(Info->Contents), '\0'))
      if (Entry.consume_front(Key) && Entry.consume_front("="))
        return Entry;
  return "";
}

namespace {

class ModuleLinker {
public:
  explicit ModuleLinker(const ElfFile &Module) : Module(Module) {}

  Expected<std::unique_ptr<llvm::MemoryBuffer>> link() &&;

private:
  uint64_t append(StringRef Contents);
  template <typename T> std::span<T> rowsOf(const Elf64::Shdr &Header) {
    return {reinterpret_cast<T *>(Image.data() + Header.sh_offset),
            Header.sh_size / sizeof(T)};
  }
  Error decompress();
  uint64_t placeSections();
  Error relocate(const Elf64::Shdr &Table);

  const ElfFile &Module;
  llvm::SmallString<0> Image{Module.image().getBuffer()};
  std::vector<Elf64::Shdr> Headers = Module.tables().Headers.vec();
};

} // namespace

/// Returns the offset of \p Contents in the image.
uint64_t ModuleLinker::append(StringRef Contents) {
  Image.resize(llvm::alignTo(Image.size(), sizeof(uint64_t)));
  Image += Contents;
  return Image.size() - Contents.size();
}

/// The relocations of a compressed section are for its plain contents.
Error ModuleLinker::decompress() {
  constexpr uint64_t MaxSize = 1 << 30;
  for (auto [Each, Header] : llvm::zip(Module.sections(), Headers)) {
    if (!Each.IsCompressed)
      continue;
    auto Packed = llvm::object::Decompressor::create(
        Each.Name, asText(Each.Contents), /*IsLE=*/true, /*Is64Bit=*/true);
    if (!Packed)
      return Packed.takeError();
    if (Packed->getDecompressedSize() > MaxSize)
      return fail(Each.Name + " has over 1 GiB");
    llvm::SmallString<0> Plain;
    if (Error Err = Packed->resizeAndDecompress(Plain))
      return Err;
    Header.sh_flags = Header.sh_flags & ~uint64_t(SHF_COMPRESSED);
    Header.sh_offset = append(Plain);
    Header.sh_size = Plain.size();
  }
  return Error::success();
}

/// The code that stays once the module is loaded comes first, as in the
/// kernel's layout_sections(). Returns its size.
uint64_t ModuleLinker::placeSections() {
  bool CanUnload = readModuleInfo(Module, "vermagic").contains(" mod_unload");
  uint64_t End = ModuleBase;
  auto PlaceAll = [&](bool Resident) {
    for (auto [Each, Header] : llvm::zip(Module.sections(), Headers))
      if (Each.IsLoaded &&
          Resident == (Each.IsCode && !Each.Name.starts_with(".init") &&
                       (CanUnload || !Each.Name.starts_with(".exit")))) {
        Header.sh_addr = llvm::alignTo(End, Each.Alignment);
        End = Header.sh_addr + Each.Size;
      }
  };
  PlaceAll(true);
  uint64_t Size = End - ModuleBase;
  PlaceAll(false);
  return Size;
}

/// The table is left as --emit-relocs would have it.
Error ModuleLinker::relocate(const Elf64::Shdr &Table) {
  if (Error Err = Module.tables().Elf.relas(Table).takeError())
    return Err;
  if (Table.sh_link >= Headers.size() ||
      Headers[Table.sh_link].sh_type != SHT_SYMTAB)
    return fail("its relocations have no symbol table");
  const Elf64::Shdr &Home = Headers[Table.sh_info];
  std::span Symbols = rowsOf<Elf64::Sym>(Headers[Table.sh_link]);
  for (Elf64::Rela &Row : rowsOf<Elf64::Rela>(Table)) {
    uint32_t Type = Row.getType(/*isMips64EL=*/false),
             Index = Row.getSymbol(/*isMips64EL=*/false);
    bool IsWide = Type == R_X86_64_64 || Type == R_X86_64_PC64;
    bool IsRelative = Type == R_X86_64_PC32 || Type == R_X86_64_PLT32 ||
                      Type == R_X86_64_PC64;
    uint64_t Offset = Row.r_offset, Size = IsWide ? 8 : 4;
    Row.r_offset += Home.sh_addr;
    // A debug file has the relocations of code that it lacks.
    if (Home.sh_type == SHT_NOBITS ||
        !(IsWide || IsRelative || Type == R_X86_64_32 || Type == R_X86_64_32S))
      continue;
    if (Index >= Symbols.size() ||
        llvm::SaturatingAdd(Offset, Size) > Home.sh_size)
      return fail("a relocation is out of bounds");
    uint64_t Value = Symbols[Index].st_value + Row.r_addend -
                     (IsRelative ? uint64_t(Row.r_offset) : 0);
    std::memcpy(&Image[Home.sh_offset + Offset], &Value, Size);
  }
  return Error::success();
}

Expected<std::unique_ptr<llvm::MemoryBuffer>> ModuleLinker::link() && {
  if (Error Err = decompress())
    return Err;
  Elf64::Phdr Code{};
  Code.p_type = PT_LOAD;
  Code.p_flags = PF_R | PF_X;
  Code.p_vaddr = ModuleBase;
  Code.p_filesz = placeSections();
  Code.p_memsz = Code.p_filesz;

  for (const Elf64::Shdr &Header : Headers) {
    if (Header.sh_type != SHT_SYMTAB)
      continue;
    if (Error Err = Module.tables().Elf.symbols(&Header).takeError())
      return Err;
    for (Elf64::Sym &Row : rowsOf<Elf64::Sym>(Header))
      if (Row.st_shndx < Headers.size())
        Row.st_value += Headers[Row.st_shndx].sh_addr;
  }
  for (const Elf64::Shdr &Header : Headers)
    if (Error Err =
            Header.sh_type == SHT_RELA ? relocate(Header) : Error::success())
      return Err;

  uint64_t Segments =
      append({reinterpret_cast<const char *>(&Code), sizeof(Code)});
  uint64_t Sections = append({reinterpret_cast<const char *>(Headers.data()),
                              Headers.size() * sizeof(Elf64::Shdr)});
  auto &Header = *reinterpret_cast<Elf64::Ehdr *>(Image.data());
  Header.e_type = ET_EXEC;
  Header.e_phoff = Segments;
  Header.e_phnum = 1;
  Header.e_phentsize = sizeof(Code);
  Header.e_shoff = Sections;
  return std::make_unique<llvm::SmallVectorMemoryBuffer>(
      std::move(Image), Module.path(), /*RequiresNullTerminator=*/false);
}

Expected<std::unique_ptr<llvm::MemoryBuffer>>
linkModule(const ElfFile &Module) {
  if (Module.architecture() != Architecture::X86)
    return fail(
        "'" + Module.path() +
            "' is a module for AArch64, whose layout in memory is not known",
        "leave it out, or build it into the kernel");
  auto Linked = ModuleLinker(Module).link();
  if (!Linked)
    return Module.damaged(Linked.takeError());
  return Linked;
}

} // namespace zbrs
