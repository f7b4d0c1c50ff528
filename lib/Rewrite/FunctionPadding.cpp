//===- FunctionPadding.cpp - Aligns single functions ----------------------===//

#include "FunctionPadding.h"

#include "llvm/Support/MathExtras.h"
#include "llvm/Support/Regex.h"

namespace zbrs {

std::vector<std::string> choosePadding(
    const Binary &Program, const std::map<FunctionId, Outcome> &Outcomes,
    const ElfFile &Output, const MovedFunctions &Moved, uint64_t Alignment) {
  constexpr uint64_t LineSize = 64, LeastAlignment = 2;
  constexpr double LeastHotShare = 0.005;
  const Section *Text = Output.findSection(".text");
  std::map<LinkAddress, FunctionId> ByNewAddress;
  for (FunctionId Id : llvm::make_first_range(Outcomes))
    if (auto New = Moved.find(Program.function(Id).Address);
        New != Moved.end() && Text && Text->contains(New->second.Address))
      ByNewAddress[New->second.Address] = Id;

  std::vector<std::string> Items;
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
    // The flag's syntax has no way to quote its separators.
    std::string Name = Each.name();
    if (!Padding || Padding % LeastAlignment ||
        Name.find_first_of(",:") != std::string::npos)
      continue;
    Items.push_back(formatv("{0}:{1}", llvm::Regex::escape(Name), Padding));
    Shift += llvm::alignTo(Size + Padding, Alignment) -
             llvm::alignTo(Size, Alignment);
  }
  return Items;
}

} // namespace zbrs
