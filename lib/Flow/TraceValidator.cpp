//===- TraceValidator.cpp - Checks traces against the code ----------------===//

#include "TraceValidator.h"

#include "llvm/ADT/STLExtras.h"

namespace zbrs {
namespace {

/// Whether llvm-bolt accepts a branch from \p Source to \p To, an offset in the
/// same function (DataReader::recordBranch).
bool isAcceptedWithin(const Cfg &Graph, const Transfer &Source, uint32_t To) {
  if (!Graph.startsInstruction(To))
    return false;
  const BasicBlock &From = Graph.Blocks[Graph.blockAt(Source.Offset)];
  uint32_t Index = Graph.blockAt(To);
  bool StartsBlock = Graph.Blocks[Index].Offset == To;
  bool IsEntry = StartsBlock && Graph.Blocks[Index].IsEntry;
  if (isCall(Source.Kind))
    return IsEntry;
  // BOLT checks nothing for a jump whose targets it does not know.
  return From.Targets.empty() || IsEntry ||
         (StartsBlock && From.findTarget(Index));
}

bool runsStraight(const Cfg &Graph, uint32_t Start, uint32_t End) {
  if (Start > End || !Graph.startsInstruction(Start) ||
      !Graph.startsInstruction(End))
    return false;
  return Graph.Blocks[Graph.blockAt(End)].FallsFrom <= Graph.blockAt(Start);
}

} // namespace

/// Code whose symbol was stripped looks like the padding of the function
/// before.
bool TraceValidator::isInPadding(CodeLocation Place) const {
  return Place.Offset >= Program.function(Place.Function).Size;
}

std::optional<Instruction> TraceValidator::decodeAt(CodeLocation Place) const {
  LinkAddress Address = Program.function(Place.Function).Address + Place.Offset;
  return Decode.decode(Program.file().bytesFrom(Address), raw(Address));
}

std::optional<Transfer> TraceValidator::transferAt(CodeLocation Source) const {
  if (const Cfg &Graph = Graphs[Source.Function];
      !Graph.empty() && !isInPadding(Source)) {
    const Transfer *Found = Graph.transferAt(Source.Offset);
    return Found ? std::optional(*Found) : std::nullopt;
  }
  std::optional<Instruction> Inst = decodeAt(Source);
  if (!Inst || Inst->Kind == TransferKind::Next)
    return std::nullopt;
  return Transfer{LinkAddress(Inst->Operand), Source.Offset, Inst->Kind};
}

BranchFate TraceValidator::checkBranch(const Trace &Key,
                                       const PlacedTrace &Placed) const {
  const ElfFile &File = Program.file();
  if (!Placed.From.isKnown()) {
    // A module's mapping also covers whatever follows its code.
    if (isInFile(Key.From) && !File.codeAddress(Key.From) && !File.isOfKernel())
      return BranchFate::NotABranch;
    return Placed.To.isKnown() ? BranchFate::Written : BranchFate::NoFunction;
  }
  std::optional<Transfer> Source = transferAt(Placed.From);
  // A patch or an interrupt can call a function from any instruction.
  if (!Source && MayBePatched && Placed.To.isKnown() && !Placed.To.Offset)
    return BranchFate::Written;
  if (!Source || Source->Kind == TransferKind::Trap)
    return BranchFate::NotABranch;
  if (Source->Kind == TransferKind::Return)
    return BranchFate::Return;
  if (isDirect(Source->Kind) && File.codeAddress(Key.To) != Source->Target) {
    // Calls and tail calls of thunks get their real targets, or become returns.
    if (!MayBePatched ||
        Program.function(Placed.From.Function).contains(Source->Target))
      return BranchFate::WrongTarget;
    if (!isCall(Source->Kind) && Placed.To.Offset &&
        Placed.To.Function != Placed.From.Function)
      return BranchFate::Return;
  }
  if (isInPadding(Placed.From))
    return BranchFate::NoFunction;
  const Cfg &Graph = Graphs[Placed.From.Function];
  if (Placed.From.Function == Placed.To.Function && !Graph.empty() &&
      !isAcceptedWithin(Graph, *Source, Placed.To.Offset))
    return BranchFate::NoEdge;
  return BranchFate::Written;
}

RunFate TraceValidator::checkRun(const Trace &Key,
                                 const PlacedTrace &Placed) const {
  if (!isInFile(Key.To) || Key.RunEnd == FileOffset::Unknown)
    return RunFate::None;
  if (!Placed.To.isKnown() || isInPadding(Placed.To))
    return RunFate::NoFunction;
  if (Placed.To.Function != Placed.RunEnd.Function ||
      Placed.To.Offset > Placed.RunEnd.Offset)
    return RunFate::Mismatch;
  const Cfg &Graph = Graphs[Placed.To.Function];
  if (Graph.empty())
    return Program.function(Placed.To.Function).isPlt() ? RunFate::Explained
                                                        : RunFate::NoCfg;
  return MayBePatched ||
                 runsStraight(Graph, Placed.To.Offset, Placed.RunEnd.Offset)
             ? RunFate::Explained
             : RunFate::Mismatch;
}

/// Whether the branch can be taken twice with no other taken in between.
bool TraceValidator::isLoop(const PlacedTrace &Placed) const {
  if (!Placed.To.isKnown() || Placed.To.Function != Placed.From.Function)
    return false;
  const Cfg &Graph = Graphs[Placed.To.Function];
  if (Graph.empty())
    return Placed.To.Offset <= Placed.From.Offset;
  return runsStraight(Graph, Placed.To.Offset, Placed.From.Offset) &&
         llvm::all_of(Graph.transfersIn(Placed.To.Offset, Placed.From.Offset),
                      [](const Transfer &Passed) {
                        return Passed.Kind == TransferKind::Conditional;
                      });
}

/// AMD fuses a compare with its jump, and may give the address of either. Only
/// the driver of LbrExtV2 corrects that; those of IBS and BRS do not.
CodeLocation TraceValidator::skipFusedCompare(CodeLocation Source) const {
  if (!Source.isKnown())
    return Source;
  const Cfg &Graph = Graphs[Source.Function];
  if (Graph.TransferIndex.contains(Source.Offset) ||
      Program.file().architecture() != Architecture::X86 ||
      isInPadding(Source) || transferAt(Source))
    return Source;
  CodeLocation Next = Source;
  if (Graph.startsInstruction(Source.Offset))
    Next.Offset = std::max<int>(
        Graph.InstructionStarts.find_next(Source.Offset), Source.Offset);
  else if (auto Compare = Graph.empty() ? decodeAt(Source) : std::nullopt)
    Next.Offset += Compare->Length;
  std::optional<Transfer> Jump = transferAt(Next);
  return Jump && Jump->Kind == TransferKind::Conditional ? Next : Source;
}

/// A patch may put several instructions where the file has one.
CodeLocation TraceValidator::findPatchedInstruction(CodeLocation Place) const {
  if (Place.isKnown() && !isInPadding(Place))
    if (const Cfg &Graph = Graphs[Place.Function]; !Graph.empty())
      Place.Offset = std::max(
          Graph.InstructionStarts.find_last_in(0, Place.Offset + 1), 0);
  return Place;
}

/// Code that gets to \p Start is sure to get as far as this.
CodeLocation TraceValidator::nextTransfer(CodeLocation Start) const {
  if (!Start.isKnown())
    return {};
  auto Later = Graphs[Start.Function].transfersIn(Start.Offset, UINT32_MAX);
  return Later.empty() ? Start
                       : CodeLocation{Start.Function, Later.front().Offset};
}

void TraceValidator::addNotTaken(CodeLocation Source, TraceCount Count) {
  auto Finish = [&](BranchFate Branch, RunFate Run) {
    Result.Stats.add(Branch, Run, /*HasSourceHere=*/true, Count.Taken);
  };
  if (!Source.isKnown() || isInPadding(Source))
    return Finish(BranchFate::NoFunction, RunFate::None);
  std::optional<Transfer> Jump = transferAt(Source);
  if (!Jump || Jump->Kind != TransferKind::Conditional)
    return Finish(BranchFate::NotABranch, RunFate::None);
  const Cfg &Graph = Graphs[Source.Function];
  CodeLocation End = nextTransfer({Source.Function, Source.Offset + 1});
  if (Graph.empty() || !runsStraight(Graph, Source.Offset, End.Offset))
    return Finish(BranchFate::Written, RunFate::NoCfg);

  Result.Runs.push_back({.Start = Source,
                         .End = End.Offset,
                         .Count = Count.Taken,
                         .Mispredicted = Count.Mispredicted,
                         .InHalf = Count.InHalf});
  Finish(BranchFate::Written, RunFate::Explained);
}

void TraceValidator::addRun(const CountedTrace &Counted,
                            const PlacedTrace &Placed, BranchFate Branch) {
  const auto &[Key, Count] = Counted;
  RunFate Run = checkRun(Key, Placed);
  if (Run == RunFate::Explained && !Graphs[Placed.To.Function].empty())
    Result.Runs.push_back(
        {.Start = Placed.To,
         .End = Placed.RunEnd.Offset,
         .IsAfterReturn = Branch == BranchFate::Return,
         .IsFromOutside = Placed.From.Function != Placed.To.Function,
         .Count = Count.Taken,
         .InHalf = Count.InHalf});
  Result.Stats.add(Branch, Run, isInFile(Key.From), Count.Taken);
}

/// The traces of one branch are neighbours, so most repeats end here.
static void addEdge(std::vector<EdgeCount> &Edges, const PlacedTrace &Placed,
                    TraceCount Count) {
  if (!Edges.empty() && Edges.back().From == Placed.From &&
      Edges.back().To == Placed.To) {
    Count +=
        {Edges.back().Count, Edges.back().Mispredicted, Edges.back().InHalf};
    Edges.pop_back();
  }
  Edges.push_back(
      {Placed.From, Placed.To, Count.Taken, Count.Mispredicted, Count.InHalf});
}

void TraceValidator::addTaken(const CountedTrace &Counted,
                              const PlacedTrace &Placed) {
  BranchFate Branch = checkBranch(Counted.Key, Placed);
  if (Branch == BranchFate::Written)
    addEdge(Result.Branches, Placed, Counted.Count);
  else if (Branch == BranchFate::Return)
    addEdge(Result.Returns, Placed, Counted.Count);
  addRun(Counted, Placed, Branch);
}

void TraceValidator::add(const CountedTrace &Counted,
                         const PlacedTrace &Placed) {
  const auto &[Key, Count] = Counted;
  auto [From, To, RunEnd] = Placed;
  if (MayBePatched)
    for (CodeLocation *Place : {&From, &To, &RunEnd})
      *Place = findPatchedInstruction(*Place);
  From = skipFusedCompare(From);
  switch (Key.kind()) {
  case Trace::Kind::Taken:
    return addTaken(Counted, {From, To, skipFusedCompare(RunEnd)});
  case Trace::Kind::Repeated:
    if (isLoop({From, To, RunEnd}))
      return addTaken(Counted, {From, To, From});
    return Result.Stats.add(BranchFate::Repeated, RunFate::None,
                            /*HasSourceHere=*/false, Count.Taken);
  case Trace::Kind::AloneTaken:
    return addTaken(Counted, {From, To, nextTransfer(To)});
  case Trace::Kind::AloneNotTaken:
    return addNotTaken(From, Count);
  case Trace::Kind::RunOnly:
    return addRun(Counted,
                  {Key.From == FileOffset::SomeBranch ? To : From, To, RunEnd},
                  Key.From == FileOffset::SomeReturn ? BranchFate::Return
                                                     : BranchFate::NotTaken);
  }
}

} // namespace zbrs
