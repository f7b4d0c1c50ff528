//===- FunctionFinder.cpp - From a name in a profile to a function --------===//

#include "zbrs/Formats/Bolt/Conversion.h"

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
  if (Error Err = Program.file().forEachSymbol([&](const Symbol &Alias) {
        if (CodeLocation At = Program.place(Alias.Address);
            At.isKnown() && !At.Offset &&
            Alias.Name != Program.function(At.Function).Stem)
          AddStem(Alias.Name, At.Function);
      }))
    return Err;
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
