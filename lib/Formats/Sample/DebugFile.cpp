//===- DebugFile.cpp - Where a binary's debug information is --------------===//

#include "DebugFile.h"

#include "zbrs/Elf/Compiler.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CRC.h"
#include "llvm/Support/Endian.h"

#include <filesystem>

namespace zbrs {

static bool hasDwarf(const ElfFile &File) {
  const Section *Units = File.findSection(".debug_info");
  return Units && !Units->Contents.empty();
}

/// The section is a name, padding, and the CRC of that file.
static StringRef readDebugLink(const ElfFile &Program) {
  const Section *Link = Program.findSection(".gnu_debuglink");
  return Link && Link->Contents.size() > sizeof(uint32_t)
             ? asText(Link->Contents)
             : "";
}

/// These are GDB's places, and each directory itself.
static std::vector<std::filesystem::path>
listPlaces(const ElfFile &Program, std::span<const std::string> Directories) {
  using std::filesystem::path;
  std::vector<path> Roots(Directories.begin(), Directories.end()), Places;
  if (Roots.empty())
    Roots = {"/usr/lib/debug"};
  for (const path &Root : Roots)
    llvm::append_range(Places,
                       listBuildIdPaths(Program.buildId(), Root.string()));
  path Name = readDebugLink(Program).split('\0').first.str();
  if (Name.empty())
    return Places;
  std::error_code Ignored;
  path Home = canonical(path(Program.path().str()), Ignored).parent_path();
  Places.insert(Places.end(), {Home / Name, Home / ".debug" / Name});
  for (const path &Root : Roots)
    Places.insert(Places.end(),
                  {Root / Home.relative_path() / Name, Root / Name});
  return Places;
}

static bool belongsTo(const ElfFile &Candidate, const ElfFile &Program) {
  if (!Program.buildId().empty())
    return Candidate.buildId() == Program.buildId();
  return llvm::crc32(
             llvm::arrayRefFromStringRef(Candidate.image().getBuffer())) ==
         llvm::support::endian::read32le(readDebugLink(Program).end() -
                                         sizeof(uint32_t));
}

static std::unique_ptr<ElfFile>
openSeparate(const ElfFile &Program, std::span<const std::string> Directories) {
  for (const std::filesystem::path &Place : listPlaces(Program, Directories))
    if (auto File = llvm::expectedToStdOptional(ElfFile::open(Place.string()));
        File && hasDwarf(**File) && belongsTo(**File, Program))
      return std::move(*File);
  return nullptr;
}

Error DebugFile::readSymbols() {
  Error Err = file().forEachSymbol([&](const Symbol &Each) {
    if (Each.Type == Symbol::Kind::Function ||
        (Each.Home && Each.Home->IsCode && Each.Size))
      Symbols.push_back(Each);
    else if (Each.Name == "__llvm_fs_discriminator__")
      Keys.AreFlowSensitive = !Format.isForGcc();
  });
  std::ranges::stable_sort(Symbols, {}, &Symbol::Address);
  return Err;
}

Expected<DebugFile> DebugFile::find(const ElfFile &Program,
                                    const OutputFormat &Format,
                                    std::span<const std::string> Directories) {
  DebugFile Found(Program, Format);
  if (!hasDwarf(Program))
    Found.Separate = openSeparate(Program, Directories);
  const ElfFile &File = Found.file();
  Found.Keys.AreProbes = !Format.isForGcc() && File.findSection(".symtab") &&
                         File.findSection(".pseudo_probe") &&
                         File.findSection(".pseudo_probe_desc");
  if (!Found.Keys.AreProbes && !hasDwarf(File)) {
    if (StringRef Link = readDebugLink(Program); !Link.empty())
      return fail(formatv("the debug file of '{0}', '{1}', is missing or of "
                          "another build",
                          Program.path(), Link.split('\0').first),
                  "put it beside the binary, or say where it is with " +
                      Setting::DebugDirectory);
    return fail("'" + Program.path() +
                    "' has no debug information, which a compiler's profile "
                    "needs",
                Found.adviseOnFlags() +
                    "\nfor a separate debug file, say "
                    "where it is with " +
                    Setting::DebugDirectory);
  }
  if (!Found.Keys.AreProbes && File.findSection(".gnu_debugaltlink"))
    return fail("dwz has moved part of the debug information of '" +
                    File.path() + "' to a shared file, which LLVM cannot read",
                "give the file as it was before dwz ran");
  if (Error Err = Found.readSymbols())
    return Err;
  return Found;
}

std::span<const Symbol> DebugFile::symbolsAt(LinkAddress Address) const {
  return std::ranges::equal_range(Symbols, Address, {}, &Symbol::Address);
}

StringRef DebugFile::symbolAt(LinkAddress Address) const {
  std::span<const Symbol> Found = symbolsAt(Address);
  return Found.empty() ? "" : Found.front().Name;
}

/// Returns the function that a compiler or BOLT has split \p Name off, or else
/// \p Name.
static StringRef wholeOf(StringRef Name) {
  if (Name.contains('.'))
    for (StringRef Mark : {".cold", ".warm", ".eh", ".__part.", ".part."})
      if (auto [Stem, Rest] = Name.rsplit(Mark);
          Stem != Name && Rest.ltrim(".0123456789").empty())
        return wholeOf(Stem);
  return Name;
}

bool DebugFile::isEntry(LinkAddress Address) const {
  return wholeOf(symbolAt(Address)) == symbolAt(Address);
}

std::vector<LinkAddress>
DebugFile::findParts(std::span<const LinkAddress> Starts) const {
  llvm::DenseSet<StringRef> Wholes;
  for (LinkAddress Start : Starts)
    for (const Symbol &Each : symbolsAt(Start))
      Wholes.insert(wholeOf(Each.Name));
  std::vector<LinkAddress> Parts;
  for (const Symbol &Each : Symbols)
    if (Wholes.contains(wholeOf(Each.Name)))
      Parts.push_back(Each.Address);
  return Parts;
}

std::string DebugFile::adviseOnFlags() const {
  if (Keys.AreProbes)
    return "compile all of it with -fpseudo-probe-for-profiling "
           "-funique-internal-linkage-names";
  if (Format.isForGcc())
    return "compile it with GCC and -g1 or -g, and do not strip it";
  if (guessCompiler(Program) == Compiler::Rustc)
    return "build it with RUSTFLAGS='-C debuginfo=2', and do not strip it";
  return "compile it with Clang and -gline-tables-only "
         "-fdebug-info-for-profiling -funique-internal-linkage-names, and do "
         "not strip it";
}

} // namespace zbrs
