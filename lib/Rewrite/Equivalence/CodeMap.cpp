//===- CodeMap.cpp - Where each instruction has gone ----------------------===//

#include "CodeMap.h"

#include <algorithm>

namespace zbrs {

FunctionId CodeMap::findMovedFrom(LinkAddress Old) const {
  FunctionId Id = Program.place(Old).Function;
  return find(Id) && Program.function(Id).contains(Old) ? Id : NoFunction;
}

std::optional<LinkAddress> CodeMap::translate(LinkAddress Old) const {
  FunctionId Id = findMovedFrom(Old);
  if (Id == NoFunction)
    return Old;
  const MappedFunction &Mapped = *Functions[Id];
  uint64_t Offset = Old - Program.function(Id).Address;
  int32_t Distance = Offset ? Mapped.Distances[Offset] : 0;
  if (Distance == MappedFunction::Unmapped)
    return std::nullopt;
  return Mapped.Entry + Distance;
}

llvm::BitVector CodeMap::findReordered() const {
  llvm::BitVector IsReordered(Functions.size()), IsSeen(Functions.size());
  const CodeRange *Last = nullptr;
  for (const CodeRange &Range : Ranges) {
    if (Range.Origin == CodeRange::Kind::Filler)
      continue;
    if (Last && Last->Function == Range.Function ? Range.Old < Last->Old
                                                 : IsSeen[Range.Function])
      IsReordered.set(Range.Function);
    IsSeen.set(Range.Function);
    Last = &Range;
  }
  return IsReordered;
}

void CodeMap::addFunction(FunctionId Id, LinkAddress Entry) {
  Functions[Id] = std::make_unique<MappedFunction>(MappedFunction{
      Entry, std::vector(Program.function(Id).Size, MappedFunction::Unmapped)});
}

void CodeMap::addPlace(CodeLocation Old, LinkAddress New) {
  MappedFunction *Mapped = find(Old.Function);
  if (Mapped && Old.Offset < Mapped->Distances.size() &&
      Mapped->Distances[Old.Offset] == MappedFunction::Unmapped &&
      llvm::isInt<32>(New - Mapped->Entry))
    Mapped->Distances[Old.Offset] = New - Mapped->Entry;
}

void CodeMap::addRange(const CodeRange &Range) {
  CodeRange *Last = Ranges.empty() ? nullptr : &Ranges.back();
  if (Last && Last->Origin == CodeRange::Kind::Copy &&
      Range.Origin == Last->Origin && Range.Function == Last->Function &&
      Range.Start == Last->Start + Last->Size &&
      Range.Old == Last->Old + Last->Size)
    Last->Size += Range.Size;
  else
    Ranges.push_back(Range);
}

void CodeMap::sortRanges() {
  std::ranges::sort(Ranges, {}, [](const CodeRange &Range) {
    return std::pair(Range.Start, Range.Old);
  });
  // Several old addresses can map to one inserted jump. Keep the lowest, so
  // that the result does not depend on the order of the walk.
  auto IsRepeat = [](const CodeRange &First, const CodeRange &Second) {
    return First.Start == Second.Start &&
           Second.Origin == CodeRange::Kind::Filler;
  };
  Ranges.erase(std::unique(Ranges.begin(), Ranges.end(), IsRepeat),
               Ranges.end());
}

} // namespace zbrs
