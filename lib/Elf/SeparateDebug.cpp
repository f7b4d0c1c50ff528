//===- SeparateDebug.cpp - Stripped files and their debug files -----------===//

#include "zbrs/Elf/SeparateDebug.h"

#include "zbrs/Elf/ElfTables.h"
#include "zbrs/Support/Failure.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CRC.h"
#include "llvm/Support/SmallVectorMemoryBuffer.h"

#include <filesystem>

using namespace llvm::ELF;

namespace zbrs {

bool isDebugFile(const ElfFile &File) {
  const Section *Text = File.findSection(".text");
  return Text && Text->Size && Text->Contents.empty();
}

/// The section is a name, padding, and the CRC of that file.
static StringRef readLinkSection(const ElfFile &File) {
  const Section *Link = File.findSection(".gnu_debuglink");
  return Link && Link->Contents.size() > sizeof(uint32_t)
             ? asText(Link->Contents)
             : "";
}

StringRef readDebugLink(const ElfFile &File) {
  return readLinkSection(File).split('\0').first;
}

std::vector<std::string> listBuildIdPaths(const BuildId &Id,
                                          StringRef Directory) {
  std::vector<std::string> Paths;
  if (std::string Hex = Id.toHex(); !Id.empty())
    for (StringRef Index : {".build-id/", ""})
      for (StringRef Suffix : {".debug", "", "/debug", "/elf"})
        Paths.push_back(formatv("{0}/{1}{2}/{3}{4}", Directory, Index,
                                Hex.substr(0, 2), Hex.substr(2), Suffix));
  return Paths;
}

std::vector<std::string>
listDebugPaths(const ElfFile &Program,
               std::span<const std::string> Directories) {
  using std::filesystem::path;
  std::vector<path> Roots(Directories.begin(), Directories.end());
  if (Roots.empty())
    Roots = {"/usr/lib/debug"};
  std::vector<std::string> Paths;
  for (const path &Root : Roots)
    llvm::append_range(Paths,
                       listBuildIdPaths(Program.buildId(), Root.string()));
  path Name = readDebugLink(Program).str();
  if (Name.empty())
    Name = path(Program.path().str()).filename() += ".debug";
  std::error_code Ignored;
  path Home = canonical(path(Program.path().str()), Ignored).parent_path();
  Paths.insert(Paths.end(), {Home / Name, Home / ".debug" / Name});
  for (const path &Root : Roots)
    Paths.insert(Paths.end(),
                 {Root / Home.relative_path() / Name, Root / Name});
  return Paths;
}

static bool isSameBuild(const ElfFile &File, const ElfFile &Other) {
  if (!File.buildId().empty())
    return Other.buildId() == File.buildId();
  StringRef Link = readLinkSection(File);
  return !Link.empty() &&
         llvm::crc32(llvm::arrayRefFromStringRef(Other.image().getBuffer())) ==
             llvm::support::endian::read32le(Link.end() - sizeof(uint32_t));
}

std::unique_ptr<ElfFile>
openSameBuild(const ElfFile &File, std::span<const std::string> Paths,
              llvm::function_ref<bool(const ElfFile &)> IsWanted) {
  for (const std::string &Path : Paths)
    if (auto Other = llvm::expectedToStdOptional(ElfFile::open(Path));
        Other && IsWanted(**Other) && isSameBuild(File, **Other))
      return std::move(*Other);
  return nullptr;
}

Expected<std::unique_ptr<ElfFile>>
unstrip(const ElfFile &Stripped, const ElfFile &Debug, StringRef Path) {
  std::span<const Section> Kept = Stripped.sections();
  size_t NamesIndex = Stripped.tables().Elf.getHeader().e_shstrndx;
  if (NamesIndex >= Kept.size())
    return Stripped.damaged(fail("its sections have no names"));
  std::string Names = asText(Kept[NamesIndex].Contents).str();
  std::vector<Elf64::Shdr> Headers = Stripped.tables().Headers.vec();
  llvm::SmallString<0> Image(Stripped.image().getBuffer());
  auto Append = [&](StringRef Contents) {
    Image.resize(llvm::alignTo(Image.size(), sizeof(uint64_t)));
    Image += Contents;
    return Image.size() - Contents.size();
  };

  // For each section of Debug, its index in the result, or zero.
  std::vector<uint32_t> Indices;
  for (auto [Each, Header] :
       llvm::zip(Debug.sections(), Debug.tables().Headers)) {
    auto Same = llvm::find_if(Kept, [&Wanted = Each](const Section &Other) {
      return Other.Name == Wanted.Name && Other.Address == Wanted.Address;
    });
    if (Same != Kept.end()) {
      Indices.push_back(Same - Kept.begin());
    } else if (Each.IsLoaded || Each.Name.contains(".debug_")) {
      Indices.push_back(SHN_UNDEF);
    } else {
      Indices.push_back(Headers.size());
      Elf64::Shdr &Added = Headers.emplace_back(Header);
      Added.sh_offset = Append(asText(Each.Contents));
      Added.sh_name = Names.size();
      Names += Each.Name.str() + '\0';
    }
  }

  auto Renumber = [&](auto &Index) {
    if (Index < Indices.size())
      Index = Indices[Index];
  };
  for (Elf64::Shdr &Added : llvm::drop_begin(Headers, Kept.size())) {
    Renumber(Added.sh_link);
    if (Added.sh_type == SHT_RELA)
      Renumber(Added.sh_info);
    if (Added.sh_type == SHT_SYMTAB)
      for (Elf64::Sym &Row : std::span(
               reinterpret_cast<Elf64::Sym *>(Image.data() + Added.sh_offset),
               Added.sh_size / sizeof(Elf64::Sym)))
        Renumber(Row.st_shndx);
  }
  Headers[NamesIndex].sh_offset = Append(Names);
  Headers[NamesIndex].sh_size = Names.size();
  size_t TableOffset = Append({reinterpret_cast<const char *>(Headers.data()),
                               Headers.size() * sizeof(Elf64::Shdr)});
  auto &FileHeader = *reinterpret_cast<Elf64::Ehdr *>(Image.data());
  FileHeader.e_shoff = TableOffset;
  FileHeader.e_shnum = Headers.size();
  auto Result = ElfFile::open(std::make_unique<llvm::SmallVectorMemoryBuffer>(
      std::move(Image), Path, /*RequiresNullTerminator=*/false));
  if (Result)
    (*Result)->IsUnstripped = true;
  return Result;
}

} // namespace zbrs
