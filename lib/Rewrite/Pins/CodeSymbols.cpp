//===- CodeSymbols.cpp - Markers, and the extent of an object file --------===//

#include "CodeSymbols.h"

namespace zbrs {

Expected<CodeSymbols> CodeSymbols::read(const Binary &Program) {
  const ElfFile &File = Program.file();
  std::vector<StringRef> UnitNames;
  if (Error Err = File.readUnitNames().moveInto(UnitNames))
    return Err;
  CodeSymbols Result(File);
  Error Err = File.forEachSymbol([&](const Symbol &Sym) {
    if (Sym.Home && !Sym.Home->IsCode && Sym.Address == Sym.Home->end())
      Result.DataEnds.push_back(Sym.Address);
    // AArch64's $x and $d only tell code from data.
    if (!Sym.Home || !Sym.Home->IsCode || Sym.Name.starts_with("$"))
      return;
    if (Sym.Type != Symbol::Kind::Function && Sym.Type != Symbol::Kind::Ifunc)
      Result.Markers.insert(Sym.Address);
    else if (Sym.Size)
      Result.FunctionStarts.push_back(Sym.Address);
    // GNU ld lists the globals that it has hidden under a file with no name.
    if (Sym.IsLocal && !UnitNames[Sym.Unit].empty())
      Result.Locals.emplace_back(Sym.Address, Sym.Unit);
  });
  if (Err)
    return Err;
  std::ranges::sort(Result.FunctionStarts);
  std::ranges::sort(Result.Locals);
  return Result;
}

std::pair<LinkAddress, LinkAddress>
CodeSymbols::objectAround(LinkAddress Address) const {
  const Section *Home = File->sectionAt(Address);
  if (!Home)
    return {Address, Address};
  // The nearest local on either side may be of the same file as the address.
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
