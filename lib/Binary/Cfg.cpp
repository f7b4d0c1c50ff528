//===- Cfg.cpp - The control-flow graph that BOLT builds ------------------===//

#include "zbrs/Binary/Cfg.h"
#include "JumpTables.h"
#include "OutsideReferences.h"
#include "zbrs/Elf/ExceptionTable.h"

namespace zbrs {
namespace {

/// Why an instruction starts a block, other than by following a terminator.
enum Mark : uint8_t { Label = 1, Entry = 2, LandingPad = 4 };

class CfgBuilder {
public:
  CfgBuilder(const Binary &Program, const Decoder &Decode,
             std::span<const FunctionId> Fragments,
             const OutsideReferences *Outside)
      : Program(Program), Decode(Decode) {
    for (FunctionId Id : Fragments) {
      Members.emplace_back(Program, Id, Decode);
      Marks.emplace_back(Members.back().Code.size());
    }
    Tables = findJumpTables(Program, Decode, Members);
    for (const Listing &Member : Members) {
      markFromTables(Member);
      markFromCode(Member);
    }
    if (Outside)
      for (size_t Index = 0; Index < Members.size(); ++Index)
        markFromOutside(Index, *Outside);
  }

  Cfg build(size_t MemberIndex);

private:
  void mark(LinkAddress Address, Mark Reason);
  void markFromTables(const Listing &Member);
  void markFromCode(const Listing &Member);
  void markFromOutside(size_t MemberIndex, const OutsideReferences &Outside);
  std::span<const LinkAddress> tableTargets(const Instruction &Jump) const;
  bool addEdges(const Listing &Member, Cfg &Graph) const;
  bool isExternalPointer(JumpSource Source) const;
  void findIndirectTailCalls(const Listing &Member, Cfg &Graph) const;

  const Binary &Program;
  const Decoder &Decode;
  std::vector<Listing> Members;
  std::vector<std::vector<uint8_t>> Marks; ///< By member and offset.
  JumpTables Tables;
};

void CfgBuilder::mark(LinkAddress Address, Mark Reason) {
  for (size_t Member = 0; Member < Members.size(); ++Member)
    if (uint64_t Offset = Address - Members[Member].Owner.Address;
        Offset < Marks[Member].size())
      Marks[Member][Offset] |= Reason;
}

void CfgBuilder::markFromTables(const Listing &Member) {
  const Function &Owner = Member.Owner;
  mark(Owner.Address, Entry);
  for (const InnerLabel &Inner : Program.labelsIn(Owner))
    mark(Inner.Address, Inner.IsEntry ? Entry : Label);
  if (raw(Owner.Lsda))
    for (LinkAddress Pad :
         readLandingPads(Program.file(), Owner.Lsda, Owner.Address))
      mark(Pad, Owner.contains(Pad) ? LandingPad : Entry);
}

void CfgBuilder::markFromCode(const Listing &Member) {
  auto MarkTarget = [&](LinkAddress Target) {
    mark(Target, Member.Owner.contains(Target) ? Label : Entry);
  };
  for (const Instruction &Inst : Member.Instructions) {
    auto Operand = LinkAddress(Inst.Operand);
    if (isDirect(Inst.Kind))
      MarkTarget(Operand);
    else if (Inst.Kind == TransferKind::IndirectJump)
      std::ranges::for_each(tableTargets(Inst), MarkTarget);
    else if (!Inst.Operand)
      continue;
    else if (auto Table = Tables.Targets.find(Operand);
             Table != Tables.Targets.end())
      std::ranges::for_each(Table->second, MarkTarget);
    else
      mark(Operand, Entry);
  }
}

void CfgBuilder::markFromOutside(size_t MemberIndex,
                                 const OutsideReferences &Outside) {
  const Listing &Member = Members[MemberIndex];
  for (const OutsideReferences::Claim &Claim : Outside.claimsOn(Member.Owner))
    if (auto Index = Member.indexAt(Claim.Target))
      if (uint8_t &Reasons = Marks[MemberIndex][Member.offsetOf(*Index)];
          !(Reasons & Entry) && Outside.confirm(Claim, Decode))
        Reasons |= Entry;
}

std::span<const LinkAddress>
CfgBuilder::tableTargets(const Instruction &Jump) const {
  auto Use = Tables.TableOfJump.find(LinkAddress(Jump.Address));
  if (Use == Tables.TableOfJump.end())
    return {};
  return Tables.Targets.at(Use->second);
}

/// BOLT turns a jump to the padding just past the function into a nop: it
/// stands for __builtin_unreachable() (BinaryFunction::disassemble).
TransferKind kindInGraph(const Function &Owner, const Instruction &Inst) {
  bool IsJump =
      Inst.Kind == TransferKind::Jump || Inst.Kind == TransferKind::Conditional;
  if (IsJump && Owner.Size < Owner.PaddedSize &&
      LinkAddress(Inst.Operand) == Owner.Address + Owner.Size)
    return TransferKind::Next;
  return Inst.Kind;
}

Cfg splitIntoBlocks(const Listing &Member, std::span<const uint8_t> Marks) {
  Cfg Graph;
  Graph.InstructionStarts.resize(Member.Code.size());
  Graph.Transfers.reserve(
      llvm::count_if(Member.Instructions, [](const auto &Inst) {
        return Inst.Kind != TransferKind::Next;
      }));
  Graph.Blocks.reserve(Graph.Transfers.capacity());
  bool IsOpen = false;
  bool AwaitsJump = false;
  for (const Instruction &Inst : Member.Instructions) {
    uint32_t Offset = Inst.Address - raw(Member.Owner.Address);
    TransferKind Kind = kindInGraph(Member.Owner, Inst);
    auto Target = LinkAddress(Inst.Operand);
    bool IsInternal = Member.Owner.contains(Target);

    bool Joins =
        IsOpen || (AwaitsJump && Kind == TransferKind::Jump && IsInternal);
    if (Marks[Offset] || !Joins) {
      bool IsFallenInto = !Graph.empty() && Graph.Blocks.back().FallsThrough;
      Graph.Blocks.push_back(
          {.Offset = Offset,
           .IsEntry = bool(Marks[Offset] & Entry),
           .IsLandingPad = bool(Marks[Offset] & LandingPad),
           .FallsFrom = IsFallenInto ? Graph.Blocks.back().FallsFrom
                                     : uint32_t(Graph.Blocks.size())});
    }
    BasicBlock &Current = Graph.Blocks.back();
    Current.LastInstruction = Offset;
    ++Current.Instructions;
    Current.Continues = continues(Kind);
    Current.EndsInCall =
        isCall(Kind) || (Kind == TransferKind::Conditional && !IsInternal);
    // A tracer that compares addresses cannot see a jump of no distance.
    Current.FallsThrough =
        continues(Kind) || (Kind == TransferKind::Jump &&
                            Inst.Operand == Inst.Address + Inst.Length);
    IsOpen = Kind == TransferKind::Next || isCall(Kind);
    AwaitsJump = (Kind == TransferKind::Conditional && IsInternal) ||
                 Kind == TransferKind::Trap;

    Graph.InstructionStarts.set(Offset);
    if (Kind != TransferKind::Next)
      Graph.Transfers.push_back(
          {Target, Offset, Kind,
           isDirect(Kind) && !isCall(Kind) && !IsInternal});
  }
  Graph.Blocks.shrink_to_fit();
  Graph.BlockIndex = OffsetIndex(Graph.Blocks, Member.Code.size());
  Graph.TransferIndex = OffsetIndex(Graph.Transfers, Member.Code.size());
  return Graph;
}

/// Fails if a branch goes to the middle of an instruction.
bool CfgBuilder::addEdges(const Listing &Member, Cfg &Graph) const {
  const Function &Owner = Member.Owner;
  for (const Transfer &Branch : Graph.Transfers) {
    auto AddEdge = [&](LinkAddress Target) {
      Graph.Blocks[Graph.blockAt(Branch.Offset)].Targets.push_back(
          Graph.blockAt(Target - Owner.Address));
    };
    if (Branch.Kind == TransferKind::IndirectJump) {
      size_t Index = *Member.indexAt(Owner.Address + Branch.Offset);
      auto Listed = tableTargets(Member.Instructions[Index]);
      std::vector<LinkAddress> Targets(Listed.begin(), Listed.end());
      std::ranges::sort(Targets);
      Targets.erase(std::ranges::unique(Targets).begin(), Targets.end());
      for (LinkAddress Target : Targets)
        if (Owner.contains(Target))
          AddEdge(Target);
    } else if (isDirect(Branch.Kind) && Owner.contains(Branch.Target)) {
      if (!Graph.startsInstruction(Branch.Target - Owner.Address))
        return false;
      if (Branch.Kind != TransferKind::Call)
        AddEdge(Branch.Target);
    }
  }
  return true;
}

/// Whether BOLT takes a jump through \p Source, no jump table, for a tail call
/// (BinaryFunction::processIndirectBranch).
bool CfgBuilder::isExternalPointer(JumpSource Source) const {
  if (Source.Shape != JumpSource::Kind::Slot)
    return Source.Shape == JumpSource::Kind::PointerTable;
  const Section *Home = Program.file().sectionAt(LinkAddress(Source.Address));
  return !Home || Home->Contents.empty() || !Home->IsWritable;
}

/// BOLT looks at each indirect jump again, within its block alone, and gives up
/// on the rest of the function at the first that it cannot explain
/// (BinaryFunction::postProcessIndirectBranches).
void CfgBuilder::findIndirectTailCalls(const Listing &Member,
                                       Cfg &Graph) const {
  bool GaveUp = false;
  for (Transfer &Jump : Graph.Transfers) {
    if (Jump.Kind != TransferKind::IndirectJump)
      continue;
    LinkAddress Start = Member.Owner.Address;
    uint32_t BlockStart = Graph.Blocks[Graph.blockAt(Jump.Offset)].Offset;
    auto Leading = std::span(Member.Instructions)
                       .first(*Member.indexAt(Start + Jump.Offset) + 1);
    auto InBlock = Leading.subspan(*Member.indexAt(Start + BlockStart));
    bool HasTable = !tableTargets(Leading.back()).empty();
    Jump.IsTailCall =
        Graph.Blocks.size() == 1 ||
        (!HasTable &&
         isExternalPointer(Decode.traceJump(Member.Code, Leading)));
    if (GaveUp)
      continue;
    if (HasTable || Jump.IsTailCall) {
      GaveUp =
          Decode.traceJump(Member.Code.subspan(BlockStart), InBlock).Shape ==
          JumpSource::Kind::Unknown;
    } else {
      Jump.IsTailCall = std::ranges::any_of(InBlock, &Instruction::IsEpilogue);
      GaveUp = !Jump.IsTailCall;
    }
  }
}

Cfg CfgBuilder::build(size_t MemberIndex) {
  Listing &Member = Members[MemberIndex];
  Cfg Graph = splitIntoBlocks(Member, Marks[MemberIndex]);
  if (!addEdges(Member, Graph))
    return {};
  findIndirectTailCalls(Member, Graph);
  Graph.TableNeighbours = Tables.Neighbours;
  llvm::append_range(Graph.JumpTables, llvm::make_first_range(Tables.Targets));
  return Graph;
}

} // namespace

uint32_t Cfg::blockAt(uint32_t Offset) const {
  if (BlockIndex.covers(Offset + uint64_t(1)))
    return BlockIndex.countBelow(Offset + 1) - 1;
  return std::ranges::upper_bound(Blocks, Offset, {}, &BasicBlock::Offset) -
         Blocks.begin() - 1;
}

std::span<const Transfer> Cfg::transfersIn(uint32_t Begin, uint32_t End) const {
  auto From = [&](uint32_t Offset) {
    return TransferIndex.covers(Offset)
               ? Transfers.begin() + TransferIndex.countBelow(Offset)
               : std::ranges::lower_bound(Transfers, Offset, {},
                                          &Transfer::Offset);
  };
  auto First = From(Begin);
  if (End == Begin + 1)
    return {First, size_t(First != Transfers.end() && First->Offset == Begin)};
  return {First, std::max(First, From(End))};
}

std::optional<size_t> BasicBlock::findTarget(uint32_t Index) const {
  const uint32_t *Found = Targets.size() > 2
                              ? std::ranges::lower_bound(Targets, Index)
                              : std::ranges::find(Targets, Index);
  if (Found == Targets.end() || *Found != Index)
    return std::nullopt;
  return Found - Targets.begin();
}

std::vector<Cfg> buildCfgs(const Binary &Program, const Decoder &Decode,
                           std::span<const FunctionId> Fragments,
                           const OutsideReferences *Outside) {
  std::vector<Cfg> Graphs(Fragments.size());
  if (Program.function(Fragments.front()).isPlt())
    return Graphs;
  CfgBuilder Builder(Program, Decode, Fragments, Outside);
  for (size_t Index = 0; Index < Fragments.size(); ++Index)
    Graphs[Index] = Builder.build(Index);
  return Graphs;
}

} // namespace zbrs
