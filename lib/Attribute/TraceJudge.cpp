//===- TraceJudge.cpp - Holding one trace against the code ----------------===//

#include "TraceJudge.h"
#include "Translate.h"

#include "llvm/ADT/STLExtras.h"

namespace zbrs {
namespace {

/// Whether llvm-bolt accepts a branch from \p Source to \p To, an offset in the
/// same function.
bool isAcceptedWithin(const Cfg &Graph, const Transfer &Source, uint32_t To) {
  if (!Graph.startsInstruction(To))
    return false;
  const Block &From = Graph.Blocks[Graph.blockAt(Source.Offset)];
  uint32_t Index = Graph.blockAt(To);
  bool StartsBlock = Graph.Blocks[Index].Offset == To;
  bool IsEntry = StartsBlock && Graph.Blocks[Index].IsEntry;
  if (isCall(Source.Kind))
    return IsEntry;
  // BOLT checks nothing for a jump whose targets it does not know.
  return From.Targets.empty() || IsEntry ||
         (StartsBlock && llvm::is_contained(From.Targets, Index));
}

bool runsStraight(const Cfg &Graph, uint32_t Start, uint32_t End) {
  if (Start > End || !Graph.startsInstruction(Start) ||
      !Graph.startsInstruction(End))
    return false;
  return std::all_of(Graph.Blocks.begin() + Graph.blockAt(Start),
                     Graph.Blocks.begin() + Graph.blockAt(End),
                     [](const Block &Passed) { return Passed.FallsThrough; });
}

} // namespace

/// Code whose symbol was stripped looks like the padding of the function
/// before.
bool TraceJudge::isInPadding(Location Place) const {
  return Place.Offset >= Program.function(Place.Function).Size;
}

std::optional<Transfer> TraceJudge::transferAt(Location Source) const {
  if (const Cfg &Graph = *Graphs[Source.Function];
      !Graph.empty() && !isInPadding(Source)) {
    auto Found = Graph.transfersIn(Source.Offset, Source.Offset + 1);
    return Found.empty() ? std::nullopt : std::optional(Found.front());
  }
  LinkAddress Address =
      Program.function(Source.Function).Address + Source.Offset;
  auto Inst = Decode.decode(Program.file().bytesFrom(Address), raw(Address));
  if (!Inst || Inst->Kind == Flow::Next)
    return std::nullopt;
  return Transfer{LinkAddress(Inst->Operand), Source.Offset, Inst->Kind};
}

BranchFate TraceJudge::judgeBranch(const Trace &Key,
                                   const PlacedTrace &Placed) const {
  const ElfFile &File = Program.file();
  if (!Placed.From.isKnown()) {
    if (isInFile(Key.From) && !File.codeAddress(Key.From))
      return BranchFate::NotABranch;
    return Placed.To.isKnown() ? BranchFate::Written : BranchFate::NoFunction;
  }
  std::optional<Transfer> Source = transferAt(Placed.From);
  if (!Source || Source->Kind == Flow::Trap)
    return BranchFate::NotABranch;
  if (Source->Kind == Flow::Return)
    return BranchFate::Return;
  if (isDirect(Source->Kind) && File.codeAddress(Key.To) != Source->Target)
    return BranchFate::WrongTarget;
  if (isInPadding(Placed.From))
    return BranchFate::NoFunction;
  const Cfg &Graph = *Graphs[Placed.From.Function];
  if (Placed.From.Function == Placed.To.Function && !Graph.empty() &&
      !isAcceptedWithin(Graph, *Source, Placed.To.Offset))
    return BranchFate::NoEdge;
  return BranchFate::Written;
}

RunFate TraceJudge::judgeRun(const Trace &Key,
                             const PlacedTrace &Placed) const {
  if (!isInFile(Key.To) || Key.RunEnd == FileOffset::Unknown)
    return RunFate::None;
  if (!Placed.To.isKnown() || isInPadding(Placed.To))
    return RunFate::NoFunction;
  if (Placed.To.Function != Placed.RunEnd.Function ||
      Placed.To.Offset > Placed.RunEnd.Offset)
    return RunFate::Mismatch;
  const Cfg &Graph = *Graphs[Placed.To.Function];
  if (Graph.empty())
    return Program.function(Placed.To.Function).isPlt() ? RunFate::Explained
                                                        : RunFate::NoCfg;
  return runsStraight(Graph, Placed.To.Offset, Placed.RunEnd.Offset)
             ? RunFate::Explained
             : RunFate::Mismatch;
}

/// Whether the branch can be taken twice with no other taken in between.
bool TraceJudge::isLoop(const PlacedTrace &Placed) const {
  if (!Placed.To.isKnown() || Placed.To.Function != Placed.From.Function)
    return false;
  const Cfg &Graph = *Graphs[Placed.To.Function];
  if (Graph.empty())
    return Placed.To.Offset <= Placed.From.Offset;
  return runsStraight(Graph, Placed.To.Offset, Placed.From.Offset) &&
         llvm::all_of(Graph.transfersIn(Placed.To.Offset, Placed.From.Offset),
                      [](const Transfer &Passed) {
                        return Passed.Kind == Flow::Conditional;
                      });
}

void TraceJudge::addFallThroughs(const PlacedTrace &Placed, bool AfterReturn,
                                 uint64_t Count) {
  FunctionId Id = Placed.To.Function;
  const Cfg &Graph = *Graphs[Id];
  if (Graph.empty())
    return;
  if (Program.partOf(Id)) {
    Location Start{Id, Placed.To.Offset - (AfterReturn && Placed.To.Offset)};
    return addBlockCrossings(Program, Graph, Start, Placed.RunEnd.Offset, Count,
                             Crossings);
  }
  uint32_t First = Graph.blockAt(Placed.To.Offset);
  // Coming back from a call that ends a block crosses the edge out of it. A
  // branch from another file may be a return, unless it has a better reason.
  const Block &Start = Graph.Blocks[First];
  if (First && Start.Offset == Placed.To.Offset && Placed.From.Function != Id &&
      Graph.Blocks[First - 1].EndsInCall &&
      (AfterReturn || !(Start.IsEntry || Start.IsLandingPad)))
    --First;
  uint32_t Last = Graph.blockAt(Placed.RunEnd.Offset);
  for (uint32_t Index = First; Index < Last; ++Index)
    Records.push_back({{Id, Graph.Blocks[Index].LastInstruction},
                       {Id, Graph.Blocks[Index + 1].Offset},
                       Count});
}

/// AMD fuses a compare with its jump, and IBS may give the address of either.
Location TraceJudge::skipFusedCompare(Location Source) const {
  if (!Source.isKnown() || transferAt(Source))
    return Source;
  const Cfg &Graph = *Graphs[Source.Function];
  if (!Graph.startsInstruction(Source.Offset))
    return Source;
  int Next = Graph.InstructionStarts.find_next(Source.Offset);
  auto Jump = Next < 0 ? std::span<const Transfer>()
                       : Graph.transfersIn(Next, Next + 1);
  if (!Jump.empty() && Jump.front().Kind == Flow::Conditional)
    Source.Offset = Next;
  return Source;
}

/// Code that gets to \p Start is sure to get as far as this.
Location TraceJudge::nextTransfer(Location Start) const {
  if (!Start.isKnown())
    return {};
  auto Later = Graphs[Start.Function]->transfersIn(Start.Offset, UINT32_MAX);
  return Later.empty() ? Start : Location{Start.Function, Later.front().Offset};
}

void TraceJudge::addNotTaken(Location Source, TraceCount Count) {
  auto Finish = [&](BranchFate Branch, RunFate Run) {
    Stats.add(Branch, Run, /*HasSourceHere=*/true, Count.Taken);
  };
  if (!Source.isKnown() || isInPadding(Source))
    return Finish(BranchFate::NoFunction, RunFate::None);
  std::optional<Transfer> Jump = transferAt(Source);
  if (!Jump || Jump->Kind != Flow::Conditional)
    return Finish(BranchFate::NotABranch, RunFate::None);
  const Cfg &Graph = *Graphs[Source.Function];
  Location End = nextTransfer({Source.Function, Source.Offset + 1});
  if (Graph.empty() || !runsStraight(Graph, Source.Offset, End.Offset))
    return Finish(BranchFate::Written, RunFate::NoCfg);

  size_t First = Records.size();
  addFallThroughs({Source, Source, End}, /*AfterReturn=*/false, Count.Taken);
  if (First < Records.size())
    Records[First].Mispredicted = Count.Mispredicted;
  Finish(BranchFate::Written, RunFate::Explained);
  if (KeepsTraces)
    Traces.push_back({{Source, Source, End},
                      Count,
                      BranchFate::NotTaken,
                      RunFate::Explained});
}

void TraceJudge::addRun(const CountedTrace &Counted, PlacedTrace Placed) {
  const auto &[Key, Count] = Counted;
  if (Key.From == FileOffset::SomeBranch)
    Placed.From = Placed.To;
  bool AfterReturn = Key.From == FileOffset::SomeReturn;
  BranchFate Branch = AfterReturn ? BranchFate::Return : BranchFate::NotTaken;
  RunFate Run = judgeRun(Key, Placed);
  if (Run == RunFate::Explained)
    addFallThroughs(Placed, AfterReturn, Count.Taken);
  Stats.add(Branch, Run, /*HasSourceHere=*/false, Count.Taken);
  if (KeepsTraces)
    Traces.push_back({Placed, Count, Branch, Run});
}

void TraceJudge::add(const CountedTrace &Counted, const PlacedTrace &Placed) {
  const auto &[Key, Count] = Counted;
  if (Key.isRunOnly()) {
    addRun(Counted, Placed);
  } else if (Key.RunEnd == FileOffset::Alone) {
    Location Source = skipFusedCompare(Placed.From);
    if (Key.To == FileOffset::Unknown)
      addNotTaken(Source, Count);
    else
      addTaken(Counted, {Source, Placed.To, nextTransfer(Placed.To)});
  } else if (Key.RunEnd != FileOffset::Repeated) {
    addTaken(Counted, Placed);
  } else if (isLoop(Placed)) {
    addTaken(Counted, {Placed.From, Placed.To, Placed.From});
  } else {
    Stats.add(BranchFate::Repeated, RunFate::None, false, Count.Taken);
  }
}

void TraceJudge::addTaken(const CountedTrace &Counted,
                          const PlacedTrace &Placed) {
  const auto &[Key, Count] = Counted;
  BranchFate Branch = judgeBranch(Key, Placed);
  if (Branch == BranchFate::Written)
    Records.push_back(
        {Placed.From, Placed.To, Count.Taken, Count.Mispredicted});
  RunFate Run = judgeRun(Key, Placed);
  if (Run == RunFate::Explained)
    addFallThroughs(Placed, Branch == BranchFate::Return, Count.Taken);
  Stats.add(Branch, Run, isInFile(Key.From), Count.Taken);
  if (KeepsTraces)
    Traces.push_back({Placed, Count, Branch, Run});
}

} // namespace zbrs
