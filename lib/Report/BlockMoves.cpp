//===- BlockMoves.cpp - Where llvm-bolt has put each block ----------------===//

#include "BlockMoves.h"

namespace zbrs {

BlockMoves::BlockMoves(const FlowProfile &Profile, const Binary &Optimised)
    : Profile(&Profile), IsMoved(Profile.program().functions().size()) {
  for (auto [Id, Piece] : llvm::enumerate(Optimised.functions())) {
    const BatPart *Part = Optimised.partOf(Id);
    if (!Part)
      continue;
    FunctionId Old = Profile.program().findFunction(
        Optimised.function(Optimised.mainPartOf(Id)).name());
    if (Old == NoFunction || Profile.graphOf(Old).empty())
      continue;
    IsMoved.set(Old);
    uint32_t End = Piece.Size;
    for (const BatEntry &Entry : llvm::reverse(Part->Entries))
      if (!Entry.IsBranch && Entry.Output < End)
        Extents[{Old, Entry.Input}] = {Piece.Address + Entry.Output,
                                       std::exchange(End, Entry.Output) -
                                           Entry.Output};
  }
}

std::vector<ReportedRange>
BlockMoves::move(std::span<const ReportedRange> Ranges) const {
  std::vector<ReportedRange> Moved;
  for (const ReportedRange &Range : Ranges)
    if (auto Found = Extents.find(Range.Origin); Found != Extents.end())
      Moved.push_back({Range.Origin, Found->second.Start, Found->second.Size,
                       Range.Weight});
    else if (!IsMoved[Range.Origin.Function])
      Moved.push_back(Range);
  std::ranges::sort(Moved, {}, &ReportedRange::Start);
  return Moved;
}

const BlockMoves::Extent *BlockMoves::find(FunctionId Id,
                                           uint32_t Block) const {
  auto Found = Extents.find({Id, Profile->graphOf(Id).Blocks[Block].Offset});
  return Found == Extents.end() ? nullptr : &Found->second;
}

/// llvm-bolt deletes a block of padding or of one jump, and goes on past it.
bool BlockMoves::isNext(const Extent &Source, FunctionId Id,
                        uint32_t Block) const {
  constexpr unsigned MaxDeleted = 4;
  const Cfg &Graph = Profile->graphOf(Id);
  for (unsigned Step = 0; Step <= MaxDeleted && Block < Graph.Blocks.size();
       ++Step) {
    if (const Extent *Target = find(Id, Block))
      return Target->Start == Source.Start + Source.Size;
    const auto &Targets = Graph.Blocks[Block].Targets;
    Block = Targets.empty() ? Block + 1 : Targets.front();
  }
  return false;
}

uint64_t BlockMoves::countTaken(FunctionId Id, const Transfer &Branch,
                                const BranchCounter::Tally &Sum) const {
  const Cfg &Graph = Profile->graphOf(Id);
  uint32_t Block = Graph.blockAt(Branch.Offset);
  const auto &Targets = Graph.Blocks[Block].Targets;
  const Extent *Source = find(Id, Block);
  if (!Source || Branch.IsTailCall || Targets.empty() ||
      isNext(*Source, Id, Targets.size() > 1 ? Targets.back() : Block + 1))
    return Sum.Taken;
  // With neither successor next, the branch goes to the likelier one.
  uint64_t NotTaken = Sum.Executions - Sum.Taken;
  return isNext(*Source, Id, Targets.front()) ? NotTaken
                                              : std::max(Sum.Taken, NotTaken);
}

} // namespace zbrs
