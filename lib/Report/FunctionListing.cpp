//===- FunctionListing.cpp - The inside of a function ---------------------===//

#include "FunctionListing.h"

#include "zbrs/Binary/Listing.h"
#include "zbrs/Support/Failure.h"

#include <numeric>

namespace zbrs {

CallPartner describePartner(const Binary &Program, FunctionId Id,
                            uint64_t Count) {
  if (Id == NoFunction)
    return {.Count = Count};
  const Function &Partner = Program.function(Id);
  return {Partner.Address, FunctionName(Partner.name()), Count};
}

static llvm::BitVector chooseBlocks(const Cfg &Graph,
                                    std::span<const uint64_t> Counts,
                                    size_t MaxInstructions) {
  std::vector<uint32_t> Order(Counts.size());
  std::iota(Order.begin(), Order.end(), 0);
  std::ranges::stable_sort(Order, std::greater(),
                           [&](uint32_t Index) { return Counts[Index]; });
  llvm::BitVector IsChosen(Counts.size());
  for (uint32_t Index : Order)
    if (size_t Size = Graph.Blocks[Index].Instructions;
        Counts[Index] && Size <= MaxInstructions) {
      IsChosen.set(Index);
      MaxInstructions -= Size;
    }
  return IsChosen;
}

std::vector<ListedBlock> listBlocks(const FlowProfile &Profile, FunctionId Id,
                                    std::span<const uint64_t> Counts,
                                    const BranchCounter &Branches,
                                    size_t MaxInstructions) {
  const Binary &Program = Profile.program();
  const Cfg &Graph = Profile.graphOf(Id);
  Decoder Decode(Program.file().architecture());
  Listing Code(Program, Id, Decode, /*InFull=*/true);
  auto Describe = [&](size_t Index) {
    const Instruction &Inst = Code.Instructions[Index];
    ListedInstruction Listed{Code.offsetOf(Index),
                             Decode.print(Code.FullForms[Index], Inst)};
    if (isDirect(Inst.Kind)) {
      CodeLocation To = Program.place(LinkAddress(Inst.Operand));
      if (To.Function == Id && !isCall(Inst.Kind))
        Listed.LocalTarget = To.Offset;
      else if (To.isKnown())
        Listed.Callee = describePartner(Program, To.Function, /*Count=*/0);
      else
        Listed.Text += formatv(" {0:x}", Inst.Operand);
    }
    const Transfer *Here = Graph.transferAt(Listed.Offset);
    if (auto Tallies = Branches.of(Id); Here && !Tallies.empty())
      Listed.TakenRatio =
          Branches.takenRatio(*Here, Tallies[Here - Graph.Transfers.data()]);
    return Listed;
  };

  std::vector<ListedBlock> Blocks;
  llvm::BitVector IsChosen = chooseBlocks(Graph, Counts, MaxInstructions);
  size_t First = 0;
  for (auto [Index, Count] : llvm::enumerate(Counts)) {
    const BasicBlock &Block = Graph.Blocks[Index];
    if (IsChosen[Index] || !Index || IsChosen[Index - 1])
      Blocks.push_back({Block.Offset});
    ListedBlock &Listed = Blocks.back();
    Listed.Size = Graph.endOf(Index) - Listed.Offset;
    Listed.Count = std::max(Listed.Count, Count);
    for (size_t Step = 0; IsChosen[Index] && Step < Block.Instructions; ++Step)
      Listed.Code.push_back(Describe(First + Step));
    First += Block.Instructions;
  }
  return Blocks;
}

} // namespace zbrs
