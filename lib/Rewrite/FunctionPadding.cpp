//===- FunctionPadding.cpp - Aligns single functions ----------------------===//

#include "FunctionPadding.h"

#include "zbrs/Rewrite/Pins.h"

#include "llvm/Support/MathExtras.h"

namespace zbrs {

std::map<FunctionId, uint64_t>
choosePadding(const Binary &Program, const CodeReferences &References,
              const std::map<FunctionId, Outcome> &Outcomes,
              const ElfFile &Output, const MovedFunctions &Moved,
              uint64_t Alignment) {
  constexpr uint64_t LineSize = 64, LeastAlignment = 2;
  constexpr double LeastHotShare = 0.005;
  const Section *Text = Output.findSection(".text");
  std::map<LinkAddress, FunctionId> ByNewAddress;
  for (FunctionId Id : llvm::make_first_range(Outcomes))
    if (auto New = Moved.find(Program.function(Id).Address);
        New != Moved.end() && Text && Text->contains(New->second.Address))
      ByNewAddress[New->second.Address] = Id;

  llvm::BitVector IsAddressTaken = findAddressTaken(Program, References);
  std::map<FunctionId, uint64_t> Paddings;
  uint64_t Shift = 0; // By how much the padding so far moves later functions.
  for (auto [New, Id] : ByNewAddress) {
    const Function &Each = Program.function(Id);
    const Outcome &Result = Outcomes.at(Id);
    uint64_t Start = raw(New) + Shift, Size = Moved.at(Each.Address).Size;
    uint64_t Padding = 0;
    if (Result.Fate == Outcome::Kind::OnlyMoved && Each.Size > LineSize)
      Padding = (raw(Each.Address) - Start) % (2 * LineSize);
    else if (Result.Share >= LeastHotShare &&
             Start % LineSize + Size > LineSize)
      Padding = llvm::alignTo(Start, LineSize) - Start;
    else if (IsAddressTaken[Id])
      Padding = llvm::alignTo(Start, findAlignment(Program, Id)) - Start;
    if (!Padding || Padding % LeastAlignment)
      continue;
    Paddings[Id] = Padding;
    Shift += llvm::alignTo(Size + Padding, Alignment) -
             llvm::alignTo(Size, Alignment);
  }
  return Paddings;
}

} // namespace zbrs
