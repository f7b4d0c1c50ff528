//===- StableName.cpp - What stays of a name from build to build ----------===//

#include "StableName.h"

#include "zbrs/Binary/Binary.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Demangle/Demangle.h"

namespace zbrs {

static std::string takeText(char *Allocated) {
  std::string Text = Allocated ? Allocated : "";
  std::free(Allocated);
  return Text;
}

/// Rust's legacy mangling ends in "17h", 16 digits and "E".
static bool dropRustHash(StringRef &Name) {
  constexpr size_t Length = 20;
  StringRef Hash = Name.take_back(Length);
  if (Hash.size() < Length || !Hash.consume_front("17h") ||
      !Hash.consume_back("E") || !llvm::all_of(Hash, llvm::isHexDigit))
    return false;
  Name = Name.drop_back(Length);
  return true;
}

/// Removes the suffixes from \p Name. Returns those that denote distinct code,
/// such as ".cold" and ".part", without the hashes and numbers.
static std::string takeSuffixes(StringRef &Name) {
  Name = withoutAliasCount(Name).split('/').first;
  // Rust writes "::" as ".." within a legacy name.
  size_t Stem = Name.starts_with("_ZN") ? Name.rfind("17h") + 1 : 0;
  StringRef Suffixes = Name.substr(Name.find('.', std::max<size_t>(Stem, 1)));
  Name = Name.drop_back(Suffixes.size());
  std::string Kept;
  bool IsHash = false;
  for (StringRef Word : llvm::split(Suffixes, '.')) {
    bool WasHash = std::exchange(IsHash, Word == "llvm" || Word == "__uniq" ||
                                             Word == "lto_priv");
    if (!IsHash && !WasHash && !llvm::all_of(Word, llvm::isDigit))
      Kept += ("." + Word).str();
  }
  return Kept;
}

std::string stableName(StringRef Name) {
  std::string Suffixes = takeSuffixes(Name);
  // Rust's v0 mangling has a hash for each crate, which demangling omits.
  if (std::string Path = takeText(llvm::rustDemangle(Name)); !Path.empty())
    return Path + Suffixes;
  dropRustHash(Name);
  return Name.str() + Suffixes;
}

std::string looseName(StringRef Name) {
  std::string Stable = stableName(Name), Suffixes = takeSuffixes(Name);
  std::string Mangled = Name.str();
  llvm::ItaniumPartialDemangler Parts;
  if (dropRustHash(Name) || Parts.partialDemangle(Mangled.c_str()) ||
      !Parts.isFunction())
    return Stable;
  std::string Loose;
  int Depth = 0;
  for (char Letter :
       takeText(Parts.getFunctionDeclContextName(nullptr, nullptr))) {
    Depth += Letter == '<';
    if (!Depth)
      Loose += Letter;
    Depth -= Letter == '>';
  }
  return Loose + "::" + takeText(Parts.getFunctionBaseName(nullptr, nullptr)) +
         Suffixes;
}

} // namespace zbrs
