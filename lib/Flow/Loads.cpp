//===- Loads.cpp - Finds the symbols that sampled loads read --------------===//

#include "Loads.h"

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

Expected<std::vector<LoadCount>>
placeLoads(const Binary &Program, std::span<const CountedSite> Loads) {
  std::vector<LoadCount> Placed;
  if (Loads.empty())
    return Placed;
  Expected<std::vector<DataSymbol>> Data = readDataSymbols(Program.file());
  if (!Data)
    return Data.takeError();

  for (const auto &[Key, Count, InHalf] : Loads) {
    CodeLocation At = Program.place(Key.Offset);
    if (!At.isKnown())
      continue;
    LinkAddress Address = Program.addressOf(At) + int64_t(Key.DataDistance);
    auto After =
        std::ranges::upper_bound(*Data, Address, {}, &DataSymbol::address);
    if (After == Data->begin())
      continue;
    const DataSymbol &Target = After[-1];
    if (uint64_t Offset = Address - Target.address();
        Offset < std::min<uint64_t>(Target.Entry.Size, UINT32_MAX))
      Placed.push_back({At, Target.name(), uint32_t(Offset), Count});
  }
  return Placed;
}

} // namespace zbrs
