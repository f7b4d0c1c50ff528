//===- DebugFile.cpp - Where a binary's debug information is --------------===//

#include "DebugFile.h"

#include "zbrs/Elf/Compiler.h"
#include "zbrs/Elf/SeparateDebug.h"

#include "llvm/ADT/DenseSet.h"

namespace zbrs {

static bool hasDwarf(const ElfFile &File) {
  const Section *Units = File.findSection(".debug_info");
  return Units && !Units->Contents.empty();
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
  if (!hasDwarf(Program)) {
    std::vector<std::string> Paths = listDebugPaths(Program, Directories);
    // unstrip() may have given the program the path of its debug file.
    Paths.emplace_back(Program.path());
    Found.Separate = openSameBuild(Program, Paths, hasDwarf);
  }
  if (Error Err = Format.isPropeller() ? Found.checkAddressMap()
                                       : Found.checkSampleKeys())
    return Err;
  if (Error Err = Found.readSymbols())
    return Err;
  return Found;
}

Error DebugFile::checkAddressMap() const {
  if (!file().findSection(".symtab"))
    return fail("'" + Program.path() + "' is stripped",
                "give the file as it was before stripping, or say where its "
                "debug file is with " +
                    Setting::DebugDirectory);
  if (!file().findSection(".llvm_bb_addr_map"))
    return fail("'" + Program.path() +
                    "' has no address map, which Propeller needs",
                adviseOnFlags());
  return Error::success();
}

Error DebugFile::checkSampleKeys() {
  const ElfFile &File = file();
  Keys.AreProbes = !Format.isForGcc() && File.findSection(".symtab") &&
                   File.findSection(".pseudo_probe") &&
                   File.findSection(".pseudo_probe_desc");
  if (!Keys.AreProbes && !hasDwarf(File)) {
    if (StringRef Link = readDebugLink(Program); !Link.empty())
      return fail(formatv("the debug file of '{0}', '{1}', is missing or of "
                          "another build",
                          Program.path(), Link),
                  "put it beside the binary, or say where it is with " +
                      Setting::DebugDirectory);
    return fail("'" + Program.path() +
                    "' has no debug information, which a compiler's profile "
                    "needs",
                adviseOnFlags() +
                    "\nfor a separate debug file, say "
                    "where it is with " +
                    Setting::DebugDirectory);
  }
  if (!Keys.AreProbes && File.findSection(".gnu_debugaltlink"))
    return fail("dwz has moved part of the debug information of '" +
                    File.path() + "' to a shared file, which LLVM cannot read",
                "give the file as it was before dwz ran");
  return Error::success();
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
  if (Program.isOfKernel())
    return formatv("build the kernel with LLVM=1 and CONFIG_{0}_CLANG=y, and "
                   "take the files of its build tree",
                   Format.isPropeller() ? "PROPELLER" : "AUTOFDO");
  if (Format.isPropeller())
    return "compile it with Clang and -fbasic-block-address-map "
           "-ffunction-sections; with LTO, also link it with "
           "-Wl,--lto-basic-block-address-map";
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
