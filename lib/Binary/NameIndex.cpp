//===- NameIndex.cpp - From a name in a profile to a function -------------===//

#include "zbrs/Binary/Binary.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Statistic.h"

#include <set>

namespace zbrs {

#define DEBUG_TYPE "binary"
// NOLINTNEXTLINE(bugprone-throwing-static-initialization): it is constexpr.
ALWAYS_ENABLED_STATISTIC(NumNameIndexes, "indexes of function names built");
#undef DEBUG_TYPE

/// Cuts off the number that LTO or cloning has added to a name. llvm-bolt
/// matches such names by what is left (getLTOCommonName).
static StringRef withoutCloneNumber(StringRef Name) {
  if (Name.contains('.'))
    for (StringRef Mark : {".__uniq.", ".lto_priv.", ".constprop.", ".llvm."})
      if (size_t At = Name.find(Mark); At != StringRef::npos)
        return Name.take_front(At + Mark.size());
  return Name;
}

void Binary::indexNames() const {
  ++NumNameIndexes;
  auto AddStem = [&](StringRef Stem, FunctionId Id) {
    for (StringRef Key : {Stem, withoutCloneNumber(Stem)})
      if (FunctionId &Known = ByStem.try_emplace(Key, Id).first->second;
          Known != Id)
        Known = NoFunction;
  };
  for (auto [Id, Each] : llvm::enumerate(Functions)) {
    ByName.try_emplace(Each.name(), Id);
    AddStem(Each.Stem, Id);
  }

  // BOLT also calls a local function NAME/FILE/N, where N counts those of that
  // name and file (RewriteInstance::discoverFileObjects).
  auto UnitNames = llvm::expectedToStdOptional(File.readUnitNames());
  llvm::StringMap<std::set<FunctionId>> ByNameAndFile;
  llvm::cantFail(File.forEachSymbol([&](const Symbol &Alias) {
    CodeLocation At = place(Alias.Address);
    if (!At.isKnown() || At.Offset)
      return;
    if (Alias.Name != Functions[At.Function].Stem)
      AddStem(Alias.Name, At.Function);
    else if (Alias.IsLocal && UnitNames &&
             ByStem.lookup(Alias.Name) == NoFunction)
      ByNameAndFile[(Alias.Name + "/" + (*UnitNames)[Alias.Unit]).str()].insert(
          At.Function);
  }),
                 "loading has read the same symbols");
  for (const auto &[Stem, Ids] : ByNameAndFile)
    for (auto [Index, Id] : llvm::enumerate(Ids))
      ByName.try_emplace((Stem + "/" + Twine(Index + 1)).str(), Id);
}

FunctionId Binary::findFunction(StringRef Name) const {
  std::call_once(AreNamesIndexed, [this] { indexNames(); });
  Name = withoutAliasCount(Name);
  if (auto Found = ByName.find(Name); Found != ByName.end())
    return Found->second;
  StringRef Stem = Name.split('/').first;
  for (StringRef Key : {Stem, withoutCloneNumber(Stem)})
    if (auto Found = ByStem.find(Key); Found != ByStem.end())
      return Found->second;
  return NoFunction;
}

} // namespace zbrs
