//===- FunctionFinder.cpp - From a name in a profile to a function --------===//

#include "zbrs/Formats/Bolt/Conversion.h"

#include <set>

namespace zbrs {

Expected<FunctionFinder> FunctionFinder::create(const Binary &Program) {
  FunctionFinder Finder;
  auto AddStem = [&](StringRef Stem, FunctionId Id) {
    if (FunctionId &Known = Finder.ByStem.try_emplace(Stem, Id).first->second;
        Known != Id)
      Known = NoFunction;
  };
  for (auto [Id, Each] : llvm::enumerate(Program.functions())) {
    Finder.ByName.try_emplace(Each.name(), Id);
    AddStem(Each.Stem, Id);
  }
  std::vector<StringRef> UnitNames;
  if (Error Err = Program.file().readUnitNames().moveInto(UnitNames))
    return Err;
  // Locals that share a name, by that and the name of their source file.
  llvm::StringMap<std::set<FunctionId>> Namesakes;
  if (Error Err = Program.file().forEachSymbol([&](const Symbol &Alias) {
        CodeLocation At = Program.place(Alias.Address);
        if (!At.isKnown() || At.Offset)
          return;
        if (Alias.Name != Program.function(At.Function).Stem)
          AddStem(Alias.Name, At.Function);
        else if (Alias.IsLocal &&
                 Finder.ByStem.lookup(Alias.Name) == NoFunction)
          Namesakes[(Alias.Name + "/" + UnitNames[Alias.Unit]).str()].insert(
              At.Function);
      }))
    return Err;
  for (const auto &[Stem, Ids] : Namesakes)
    for (auto [Index, Id] : llvm::enumerate(Ids))
      Finder.ByName.try_emplace((Stem + "/" + Twine(Index + 1)).str(), Id);
  return Finder;
}

/// BOLT adds "(*2)" to a name with aliases (BinaryFunction::getPrintName), and
/// may spell a local as "name/file.c/1" (RewriteInstance::discoverFileObjects).
FunctionId FunctionFinder::find(StringRef Name) const {
  Name = Name.split("(*").first;
  if (auto Found = ByName.find(Name); Found != ByName.end())
    return Found->second;
  auto Found = ByStem.find(Name.split('/').first);
  return Found == ByStem.end() ? NoFunction : Found->second;
}

} // namespace zbrs
