//===- BinaryTranslation.cpp - Loading a file that BOLT has optimised -----===//
//
// Its functions are found as in any file. They are then tied to the parts of
// the address translation note, and given names that also hold in the original.
//
//===----------------------------------------------------------------------===//

#include "zbrs/Binary/Binary.h"
#include "zbrs/Support/Failure.h"

#include <algorithm>

namespace zbrs {

/// Whether BOLT has added \p Sym: for a part that it split off, or for the jump
/// that it leaves at a function's old address.
static bool isAddedByBolt(const Binary &Program, const Symbol &Sym,
                          StringRef UnitName) {
  auto Id = Program.functionAt(Sym.Address);
  return UnitName == "bolt-pseudo.o" || (Id && Program.mainPartOf(*Id) != *Id);
}

Error Binary::readTranslation(const Section &Note) {
  if (Error Err = parseBatNote(Note.Contents).moveInto(Parts))
    return locate(File.path(), std::move(Err));
  PartOfFunction.resize(Functions.size());
  auto FunctionOf = [&](const BatPart &Part) {
    auto Id = functionAt(Part.Address);
    return Id && Functions[*Id].Address == Part.Address ? Id : std::nullopt;
  };
  for (const BatPart &Part : Parts) {
    auto Id = FunctionOf(Part), Main = FunctionOf(Parts[Part.Parent]);
    if (!Id || !Main || PartOfFunction[*Id])
      continue;
    PartOfFunction[*Id] = &Part;
    // Exchanging successors joins two rings, but would cut a single one.
    if (!llvm::is_contained(fragmentsOf(*Id), *Main))
      std::swap(Functions[*Id].NextFragment, Functions[*Main].NextFragment);
  }
  return nameLocalsAsInOriginal();
}

/// BOLT numbers the locals of one name by address, which it has since changed.
/// Their other name, NAME/FILE/N, needs the order only where the names of the
/// source files are equal too. The symbol table still has the order of linking.
Error Binary::nameLocalsAsInOriginal() {
  std::vector<StringRef> UnitNames;
  std::vector<Symbol> Locals;
  if (Error Err = File.readUnitNames().moveInto(UnitNames))
    return Err;
  // BOLT passes over the name that LTO makes up.
  for (size_t Unit = 1; Unit < UnitNames.size(); ++Unit)
    if (UnitNames[Unit] == "ld-temp.o")
      UnitNames[Unit] = UnitNames[Unit - 1];
  if (Error Err = File.forEachSymbol([&](const Symbol &Sym) {
        if (Sym.IsLocal && raw(Sym.Address) &&
            !isAddedByBolt(*this, Sym, UnitNames[Sym.Unit]))
          Locals.push_back(Sym);
      }))
    return Err;
  if (!hasMovedFunctions())
    std::ranges::stable_sort(Locals, {}, &Symbol::Address);

  std::vector<bool> IsNamed(Functions.size());
  for (const Symbol &Sym : Locals) {
    auto Stem = LocalNames.try_emplace(Sym.Name).first;
    if (StringRef Unit = UnitNames[Sym.Unit]; !Unit.empty()) {
      ++Stem->second;
      Stem = LocalNames.try_emplace((Sym.Name + "/" + Unit).str()).first;
    }
    uint32_t Ordinal = ++Stem->second;
    auto Id = functionAt(Sym.Address);
    if (!Id || IsNamed[*Id])
      continue;
    Function &Owner = Functions[*Id];
    if (Owner.Address == Sym.Address && Owner.Stem == Sym.Name) {
      Owner.Stem = Stem->first();
      Owner.Ordinal = Ordinal;
      IsNamed[*Id] = true;
    }
  }
  return Error::success();
}

bool Binary::isOptimised() const { return !PartOfFunction.empty(); }

bool Binary::hasMovedFunctions() const {
  return File.findSection(".bolt.org.text");
}

const BatPart *Binary::partOf(FunctionId Id) const {
  return Id < PartOfFunction.size() ? PartOfFunction[Id] : nullptr;
}

FunctionId Binary::mainPartOf(FunctionId Id) const {
  const BatPart *Part = partOf(Id);
  if (!Part || Part == &Parts[Part->Parent])
    return Id;
  return functionAt(Parts[Part->Parent].Address).value_or(Id);
}

} // namespace zbrs
