//===- LineOffsets.cpp - Keeps a function's place in its cache lines ------===//

#include "LineOffsets.h"

#include "zbrs/Support/Failure.h"

#include "llvm/Support/MathExtras.h"
#include "llvm/Support/Regex.h"

namespace zbrs {

std::vector<std::string> padToOldOffsets(const Binary &Program,
                                         std::span<const FunctionId> Functions,
                                         const ElfFile &Output,
                                         const MovedFunctions &Moved,
                                         uint64_t Alignment) {
  constexpr uint64_t LineSize = 64, LeastAlignment = 2;
  const Section *Hot = Output.findSection(".text");
  std::map<LinkAddress, FunctionId> ByNewAddress;
  for (FunctionId Id : Functions)
    if (auto New = Moved.find(Program.function(Id).Address);
        New != Moved.end() && Hot && Hot->contains(New->second.Address))
      ByNewAddress[New->second.Address] = Id;

  std::vector<std::string> Items;
  uint64_t Shift = 0; // By how much the padding so far moves later functions.
  for (auto [New, Id] : ByNewAddress) {
    const Function &Each = Program.function(Id);
    uint64_t Padding = (raw(Each.Address) - raw(New) - Shift) % (2 * LineSize);
    std::string Name = Each.name();
    // The flag's syntax has no way to quote its separators.
    if (Each.Size <= LineSize || !Padding || Padding % LeastAlignment ||
        Name.find_first_of(",:") != std::string::npos)
      continue;
    Items.push_back(formatv("{0}:{1}", llvm::Regex::escape(Name), Padding));
    uint64_t Size = Moved.at(Each.Address).Size;
    Shift += llvm::alignTo(Size + Padding, Alignment) -
             llvm::alignTo(Size, Alignment);
  }
  return Items;
}

} // namespace zbrs
