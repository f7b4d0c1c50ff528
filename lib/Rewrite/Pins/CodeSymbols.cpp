//===- CodeSymbols.cpp - Markers, and the extent of an object file --------===//

#include "CodeSymbols.h"

namespace zbrs {

CodeSymbols::CodeSymbols(const Binary &Program) : File(Program.file()) {
  // Binary::load() has read the symbol table without an error.
  std::vector<StringRef> UnitNames = llvm::cantFail(File.readUnitNames());
  llvm::cantFail(File.forEachSymbol([&](const Symbol &Sym) {
    if (Sym.Home && !Sym.Home->IsCode && Sym.Address == Sym.Home->end())
      DataEnds.push_back(Sym.Address);
    // AArch64's mapping symbols, $x and $d, only tell code from data.
    if (!Sym.Home || !Sym.Home->IsCode || Sym.Name.starts_with("$"))
      return;
    if (Sym.Type != Symbol::Kind::Function && Sym.Type != Symbol::Kind::Ifunc)
      Markers.insert(Sym.Address);
    else if (Sym.Size)
      FunctionStarts.push_back(Sym.Address);
    // GNU ld lists hidden globals as locals of a file with an empty name.
    if (Sym.IsLocal && !UnitNames[Sym.Unit].empty())
      Locals.emplace_back(Sym.Address, Sym.Unit);
  }));
  std::ranges::sort(FunctionStarts);
  std::ranges::sort(Locals);
}

std::pair<LinkAddress, LinkAddress>
CodeSymbols::objectAround(LinkAddress Address) const {
  const Section *Home = File.sectionAt(Address);
  if (!Home)
    return {Address, Address};
  // The nearest local symbol on either side may be from the same object file as
  // Address, so the bounds are the first symbols of the files beyond.
  auto Next = std::ranges::lower_bound(Locals, std::pair(Address, 0U));
  auto SkipUnit = [](const auto &From, const auto &To) {
    return std::find_if(From, To, [&](const auto &Local) {
      return Local.second != From->second;
    });
  };
  auto After = SkipUnit(Next, Locals.end());
  auto Before = SkipUnit(std::make_reverse_iterator(Next), Locals.rend());
  return {Before == Locals.rend() ? Home->Address
                                  : std::max(Home->Address, Before->first),
          After == Locals.end() ? Home->end()
                                : std::min(Home->end(), After->first)};
}

} // namespace zbrs
