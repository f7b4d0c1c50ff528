//===- ElfImage.cpp - An ELF file that is being edited --------------------===//

#include "ElfImage.h"

#include "zbrs/Elf/ElfTables.h"

#include "llvm/ObjCopy/CommonConfig.h"
#include "llvm/ObjCopy/ELF/ELFConfig.h"
#include "llvm/ObjCopy/ELF/ELFObjcopy.h"
#include "llvm/Object/ELFObjectFile.h"
#include "llvm/Support/StringSaver.h"

namespace zbrs {

Expected<ElfImage> ElfImage::adopt(ByteBuffer Contents, StringRef Name) {
  ElfImage Image;
  Image.Contents = std::move(Contents);
  if (Error Err = ElfFile::open(llvm::MemoryBufferRef(Image.Contents, Name))
                      .moveInto(Image.File))
    return Err;
  return Image;
}

Expected<ElfImage> ElfImage::read(StringRef Path) {
  Expected<std::unique_ptr<ElfFile>> File = ElfFile::open(Path);
  return File ? copy(**File) : File.takeError();
}

/// Appends the new contents and repoints the section headers, as llvm-objcopy's
/// --update-section leaves a section's symbols and relocations dangling. The
/// old contents stay, unused, until copyElf() drops them.
Error ElfImage::replaceSections(const SectionContents &Replaced) {
  ByteBuffer Tail;
  for (auto [Each, Header] :
       llvm::zip(File->sections(), File->tables().Headers))
    if (auto Found = Replaced.find(Each.Name); Found != Replaced.end()) {
      Tail.resize(llvm::alignTo(Contents.size() + Tail.size(), 8) -
                  Contents.size());
      edit(&Header)->sh_offset = Contents.size() + Tail.size();
      edit(&Header)->sh_size = Found->second.size();
      Tail += Found->second;
    }
  Contents += Tail;
  return adopt(std::move(Contents), File->path()).moveInto(*this);
}

Expected<ElfImage> copyElf(const ElfFile &File, const CopyOptions &Options) {
  using namespace llvm::objcopy;
  CommonConfig Config;
  Config.DecompressDebugSections = Options.Decompresses;
  Config.CompressionType = Options.Compression;
  for (StringRef Name : Options.Removed)
    llvm::cantFail(Config.ToRemove.addMatcher(
        NameOrPattern::create(Name, MatchStyle::Literal, nullptr)));
  llvm::BumpPtrAllocator Allocator;
  for (StringRef Name : Options.MadeStrippable) {
    StringRef NewName =
        llvm::StringSaver(Allocator).save(StrippedPrefix + Name);
    Config.SectionsToRename[Name] = {Name, NewName};
    Config.SetSectionType[Name] = llvm::ELF::SHT_PROGBITS;
  }
  std::string Pattern = Options.RemovedSymbolPrefix.str() + "*";
  if (!Options.RemovedSymbolPrefix.empty())
    llvm::cantFail(Config.SymbolsToRemove.addMatcher(
        NameOrPattern::create(Pattern, MatchStyle::Wildcard, nullptr)));

  auto Object = llvm::object::ELF64LEObjectFile::create(File.image());
  if (!Object)
    return File.damaged(Object.takeError());
  ByteBuffer Result;
  llvm::raw_svector_ostream OS(Result);
  if (Error Err = elf::executeObjcopyOnBinary(Config, ELFConfig(), *Object, OS))
    return File.damaged(std::move(Err));
  return ElfImage::adopt(std::move(Result), File.path());
}

} // namespace zbrs
