//===- MovedFunctions.cpp - Where llvm-bolt has put what ------------------===//

#include "MovedFunctions.h"

#include "zbrs/Rewrite/CodeReferences.h"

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

Expected<MovedFunctions> findMovedFunctions(const Binary &Program,
                                            const ElfFile &Output) {
  CodeSymbolsByName Before, After;
  if (Error Err = readCodeSymbols(Program.file()).moveInto(Before))
    return Err;
  if (Error Err = readCodeSymbols(Output).moveInto(After))
    return Err;
  MovedFunctions Moved;
  auto Add = [&](LinkAddress Old, uint64_t OldSize, const Symbol &New) {
    if (Old == New.Address)
      return;
    MovedFunction &Entry = Moved[Old];
    if (std::pair(New.Size, New.Address) > std::pair(Entry.Size, Entry.Address))
      Entry = {New.Address, New.Size, OldSize};
  };
  for (const auto &[Name, Symbols] : Before)
    for (auto [Old, New] : llvm::zip(Symbols, After[Name]))
      if (!isHotBound(Name))
        Add(Old.Address, Old.Size, New);
  for (const Function &Each : Program.functions())
    if (Each.Source == Function::Origin::Frame)
      for (const Symbol &New : After.lookup(Each.name()))
        Add(Each.Address, Each.Size, New);
  std::map<LinkAddress, unsigned> CountByAddress;
  for (const auto &[Address, Function] : Moved)
    ++CountByAddress[Function.Address];
  for (auto &[Address, Function] : Moved)
    Function.IsFolded = CountByAddress[Function.Address] > 1;
  return Moved;
}

} // namespace zbrs
