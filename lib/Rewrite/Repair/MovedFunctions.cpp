//===- MovedFunctions.cpp - Where llvm-bolt has put what ------------------===//

#include "zbrs/Rewrite/MovedFunctions.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/SmallVector.h"

namespace zbrs {

using CodeSymbolsByName =
    llvm::DenseMap<StringRef, llvm::SmallVector<Symbol, 1>>;

static Expected<CodeSymbolsByName> readCodeSymbols(const ElfFile &File) {
  std::vector<StringRef> UnitNames;
  if (Error Err = File.readUnitNames().moveInto(UnitNames))
    return Err;
  CodeSymbolsByName Symbols;
  Error Err = File.forEachSymbol([&](const Symbol &Sym) {
    bool IsAddedByBolt = Sym.IsLocal && UnitNames[Sym.Unit] == "bolt-pseudo.o";
    if (Sym.Home && Sym.Home->IsCode && !IsAddedByBolt &&
        !Sym.Name.starts_with("$"))
      Symbols[Sym.Name].push_back(Sym);
  });
  if (Err)
    return Err;
  return Symbols;
}

Expected<MovedFunctions> findMovedFunctions(const ElfFile &Input,
                                            const ElfFile &Output) {
  CodeSymbolsByName Before, After;
  if (Error Err = readCodeSymbols(Input).moveInto(Before))
    return Err;
  if (Error Err = readCodeSymbols(Output).moveInto(After))
    return Err;
  MovedFunctions Moved;
  for (const auto &[Name, Bearers] : Before)
    for (auto [Old, New] : llvm::zip(Bearers, After[Name])) {
      // The bounds of the hot code are llvm-bolt's to set.
      if (Old.Address == New.Address || Name.starts_with("__hot_"))
        continue;
      MovedFunction &Entry = Moved[Old.Address];
      if (std::pair(New.Size, Name) > std::pair(Entry.Size, Entry.Name))
        Entry = {Name, New.Address, New.Size, Old.Size};
    }
  std::map<LinkAddress, unsigned> Sharers;
  for (const auto &[Address, Function] : Moved)
    ++Sharers[Function.Address];
  for (auto &[Address, Function] : Moved)
    Function.IsFolded = Sharers[Function.Address] > 1;
  return Moved;
}

} // namespace zbrs
