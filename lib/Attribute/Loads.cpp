//===- Loads.cpp - From sampled loads to memory records -------------------===//

#include "Loads.h"
#include "Translate.h"

#include "llvm/ADT/DenseMap.h"

#include <algorithm>

namespace zbrs {

namespace {

struct DataSymbol {
  Symbol Entry;
  uint32_t Ordinal; ///< As in Function.

  LinkAddress address() const { return Entry.Address; }
  std::string name() const {
    return (Ordinal ? Entry.Name + "/" + Twine(Ordinal) : Twine(Entry.Name))
        .str();
  }
};

} // namespace

/// Returns the outermost symbols that have a size, sorted by address.
static Expected<std::vector<DataSymbol>> readDataSymbols(const ElfFile &File) {
  std::vector<Symbol> All;
  if (Error Err = File.forEachSymbol([&](const Symbol &Sym) {
        if (raw(Sym.Address))
          All.push_back(Sym);
      }))
    return Err;
  std::ranges::stable_sort(All, {}, &Symbol::Address);

  std::vector<DataSymbol> Data;
  llvm::DenseMap<StringRef, uint32_t> Locals;
  for (const Symbol &Sym : All) {
    uint32_t Ordinal = Sym.IsLocal ? ++Locals[Sym.Name] : 0;
    bool IsNested = !Data.empty() && Sym.Address - Data.back().address() <
                                         Data.back().Entry.Size;
    if (Sym.Size && Sym.Home && !Sym.Home->IsCode && !IsNested)
      Data.push_back({Sym, Ordinal});
  }
  return Data;
}

Error addLoads(const Binary &Program, std::span<const CountedSite> Loads,
               ProfileParts &Parts) {
  if (Loads.empty())
    return Error::success();
  Expected<std::vector<DataSymbol>> Data = readDataSymbols(Program.file());
  if (!Data)
    return Data.takeError();

  llvm::DenseMap<const void *, uint32_t> NameIndex;
  auto Name = [&](const auto &Named) {
    auto [Entry, IsNew] = NameIndex.try_emplace(&Named, Parts.Names.size());
    if (IsNew)
      Parts.Names.push_back(Named.name());
    return Entry->second;
  };
  for (const auto &[Key, Count] : Loads) {
    Location At = Program.place(Key.Offset);
    if (!At.isKnown())
      continue;
    const Function &Owner = Program.function(At.Function);
    LinkAddress Address = Owner.Address + At.Offset + int64_t(Key.DataDistance);
    At = originalOf(Program, At);
    auto After =
        std::ranges::upper_bound(*Data, Address, {}, &DataSymbol::address);
    if (After == Data->begin())
      continue;
    const DataSymbol &Target = After[-1];
    if (uint64_t Offset = Address - Target.address();
        Offset < std::min<uint64_t>(Target.Entry.Size, UINT32_MAX))
      Parts.Loads.push_back({{Name(Program.function(At.Function)), At.Offset},
                             {Name(Target), uint32_t(Offset)},
                             Count});
  }
  return Error::success();
}

} // namespace zbrs
