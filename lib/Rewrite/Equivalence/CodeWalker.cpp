//===- CodeWalker.cpp - Walks the old and the new code in step ------------===//

#include "CodeWalker.h"

#include "zbrs/Binary/Plt.h"

#include "llvm/ADT/SmallSet.h"

namespace zbrs {

using Mismatch = Difference::Kind;

Bytes CodeReader::codeFrom(LinkAddress Address) {
  auto Home = std::ranges::find_if(Recent, [&](const Section *Each) {
    return Each && Each->contains(Address);
  });
  if (Home == Recent.end()) {
    const Section *Found = File.sectionAt(Address);
    if (!Found || !Found->IsCode || Found->Contents.empty())
      return {};
    std::shift_right(Recent.begin(), Recent.end(), 1);
    *(Home = Recent.begin()) = Found;
  }
  return (*Home)->Contents.subspan(Address - (*Home)->Address);
}

CodeWalker::CodeWalker(const Binary &Program, const CodeReferences &References,
                       const ElfFile &Output, const MovedFunctions &Moved)
    : Program(Program), References(References), Output(Output),
      Set(InstructionSet::create(Output.architecture())) {
  std::vector<Claim> Entries;
  for (const auto &[Old, New] : Moved)
    if (CodeLocation Place = Program.place(Old);
        Place.isKnown() && !Place.Offset) {
      Map.addFunction(Place.Function, New.Address);
      NewEntries.insert(raw(New.Address));
      Entries.push_back({Old, Old, New.Address, /*KeepsFrame=*/false});
    }
  for (const Claim &Entry : Entries) {
    Pending.push_back(Entry);
    drain(/*MayDefer=*/true);
  }
}

FunctionId CodeWalker::functionAt(LinkAddress Old) {
  if (Program.function(Current).contains(Old))
    return Current;
  FunctionId Id = Program.place(Old).Function;
  return Id == NoFunction ? Id : Current = Id;
}

void CodeWalker::noteDifference(Mismatch What, LinkAddress Source,
                                LinkAddress Target) {
  FunctionId Id =
      What == Mismatch::OldCode ? NoFunction : Map.findMovedFrom(Source);
  if (Id == NoFunction)
    Id = Map.findMovedFrom(Target);
  else if (What <= Mismatch::Operand)
    Map.find(Id)->IsIncomplete = true;
  Found.note(Id, {What, Source});
}

CodeWalker::Destination CodeWalker::skipOld(const Claim &Open,
                                            FunctionId Home) {
  Destination Result{.LastInside = Open.Source};
  llvm::SmallSet<uint64_t, 8> Targets;
  bool IsInside = true;
  for (LinkAddress At = Open.Old;;) {
    FunctionId Id = Result.Function = functionAt(At);
    bool HasMoved = Map.find(Id);
    if (HasMoved && !Program.function(Id).contains(At)) {
      Result.IsUnreachable = true;
      return Result;
    }
    IsInside &= Id == Home;
    if (IsInside)
      Result.LastInside = At;
    const Step &Next = Result.First = OldCode.read(At);
    if (Next.IsNop) {
      At = Next.end();
      Result.IsUnreachable = HasMoved && !Program.function(Id).contains(At);
    } else if (Next.Kind == TransferKind::Jump) {
      At = Next.Operand;
      Result.IsEndless = !Targets.insert(raw(At)).second;
    } else {
      return Result;
    }
    if (Result.IsUnreachable || Result.IsEndless)
      return Result;
  }
}

/// Whether \p New branches through the GOT slot of the input's \p Stub.
bool CodeWalker::bypassesStub(const Step &New, LinkAddress Stub) const {
  std::optional<LinkAddress> Slot = findBranchSlot(Output, New.Address);
  return Slot && New.Address != Stub && Map.findMovedFrom(Stub) == NoFunction &&
         Slot == findPlainStubSlot(Program.file(), Stub);
}

/// Follows the nops and jumps from \p New in the output. Maps those that lie in
/// the new code of \p Home to the input address Old.LastInside.
CodeWalker::Destination CodeWalker::skipNew(LinkAddress New, FunctionId Home,
                                            const Destination &Old) {
  Destination Result;
  llvm::SmallSet<uint64_t, 8> Targets;
  const MappedFunction *Own = Map.find(Home);
  for (LinkAddress At = New; !Result.IsEndless;) {
    Step &Next = Result.First = NewCode.read(At);
    if (Next.Kind == TransferKind::IndirectJump &&
        bypassesStub(Next, Old.First.Address)) {
      Next.Kind = TransferKind::Jump;
      Next.Operand = Old.First.Address;
    }
    if (!Next.IsNop && Next.Kind != TransferKind::Jump)
      break;
    if (Own && ((At != Own->Entry && NewEntries.contains(raw(At))) ||
                Program.place(At).isKnown()))
      Own = nullptr;
    if (Own)
      Map.addRange({At, Old.LastInside, uint32_t(Next.Code.size()), Home,
                    CodeRange::Kind::Filler});
    At = Next.IsNop ? Next.end() : Next.Operand;
    Result.IsEndless = !Next.IsNop && !Targets.insert(raw(At)).second;
  }
  return Result;
}

/// Records that \p Old corresponds to \p New. Returns false if that pair was
/// recorded before.
bool CodeWalker::markVisited(const Destination &Old, LinkAddress New) {
  const MappedFunction &Mapped = *Map.find(Old.Function);
  uint32_t Offset = Old.First.Address - Program.function(Old.Function).Address;
  if (Mapped.Distances[Offset] == MappedFunction::Unmapped) {
    Map.addPlace({Old.Function, Offset}, New);
    if (Mapped.Distances[Offset] != MappedFunction::Unmapped)
      return true;
  }
  return Mapped.Entry + Mapped.Distances[Offset] != New &&
         Visited.insert({raw(Old.First.Address), raw(New)}).second;
}

/// llvm-bolt drops a conditional branch whose two successors are the same, or
/// of which one is unreachable. If \p Old is such a branch, returns the claim
/// that its remaining successor corresponds to \p New.
std::optional<CodeWalker::Claim>
CodeWalker::skipRedundantBranch(const Step &Old, LinkAddress New) {
  if (Old.Kind != TransferKind::Conditional || !Set->isPure(Old))
    return std::nullopt;
  FunctionId Home = functionAt(Old.Address);
  Claim Taken{Old.Address, Old.Operand, New, /*KeepsFrame=*/true},
      Passed{Old.Address, Old.end(), New, /*KeepsFrame=*/true};
  Destination First = skipOld(Taken, Home), Second = skipOld(Passed, Home);
  if (Second.IsUnreachable || !Program.function(Home).contains(Old.end()))
    return Taken;
  if (First.IsUnreachable || First.First.Address == Second.First.Address)
    return Passed;
  return std::nullopt;
}

std::optional<Match> CodeWalker::expectStep(const Step &Old, const Step &New) {
  if (Old.Kind == TransferKind::Call &&
      New.Kind == TransferKind::IndirectCall && bypassesStub(New, Old.Operand))
    return Match{.NewSize = New.Code.size()};
  if (Old.Kind == TransferKind::IndirectCall && New.Kind == TransferKind::Call)
    if (auto Call = std::ranges::lower_bound(References.GotCalls, Old.Address,
                                             {}, &GotCall::Place);
        Call != References.GotCalls.end() && Call->Place == Old.Address) {
      push({Old.Address, Call->Callee, New.Operand, /*KeepsFrame=*/false});
      return Match{.NewSize = New.Code.size()};
    }
  auto Applied = References.relocationsIn(Old.Address, Old.Code.size());
  std::optional<Match> Result =
      Set->match(Old, New, Applied, NewCode.codeFrom(New.end()));
  if (!Result)
    return Result;
  if (llvm::none_of(Applied, namesHotBound))
    for (const AddressPair &Pair : Result->Addresses)
      expectAddress(Old.Address, Pair);
  if (isDirect(Old.Kind))
    push({Old.Address, Old.Operand,
          Result->IsInverted ? New.end() : New.Operand,
          /*KeepsFrame=*/!isCall(Old.Kind)});
  return Result;
}

/// Compares one old instruction with one new one. Returns the claim about their
/// fall-through successors, if they have any.
std::optional<CodeWalker::Claim> CodeWalker::compare(const Destination &Old,
                                                     const Step &New) {
  const Step &Was = Old.First;
  std::optional<Match> Same =
      Was.Code.empty() ? std::nullopt : expectStep(Was, New);
  if (!Same) {
    std::optional<Claim> Next = skipRedundantBranch(Was, New.Address);
    if (!Next)
      noteDifference(Mismatch::Instruction, Was.Address);
    return Next;
  }
  ++Map.find(Old.Function)->Instructions;
  Map.addRange({New.Address, Was.Address, uint32_t(Same->NewSize), Old.Function,
                Same->NewSize == Was.Code.size() ? CodeRange::Kind::Copy
                                                 : CodeRange::Kind::Reencoded});
  // llvm-bolt keeps only the landing pads of calls. checkCallSites() checks the
  // landing pads of other instructions.
  if (isCall(Was.Kind) && raw(Program.function(Old.Function).Lsda))
    if (LinkAddress Pad = OldSites.find(Was.Address).landingPad(); raw(Pad))
      if (LinkAddress NewPad = NewSites.find(New.Address).landingPad();
          raw(NewPad))
        push({Was.Address, Pad, NewPad, /*KeepsFrame=*/true});
  // A function that falls through into the next function is pinned, so the end
  // of a moved function is unreachable.
  if (!continues(Was.Kind) ||
      !Program.function(Old.Function).contains(Was.end()))
    return std::nullopt;
  return Claim{Was.Address, Was.end(),
               Same->IsInverted ? New.Operand : New.Address + Same->NewSize,
               /*KeepsFrame=*/true};
}

/// Skips nops and jumps on both sides of \p Open, and compares the instructions
/// reached. Returns the claim to check next, if any.
std::optional<CodeWalker::Claim> CodeWalker::advance(const Claim &Open,
                                                     bool MayDefer) {
  FunctionId Source = functionAt(Open.Source);
  FunctionId Home =
      Open.KeepsFrame && Map.find(Source) ? Source : functionAt(Open.Old);
  Destination Old = skipOld(Open, Home);
  if (Old.IsUnreachable)
    return std::nullopt;
  Destination New = skipNew(Open.New, Home, Old);
  LinkAddress Was = Old.First.Address, Is = New.First.Address;
  const MappedFunction *Mapped = Map.find(Old.Function);
  if (!New.IsEndless && Map.findMovedFrom(Is) != NoFunction) {
    noteDifference(Mismatch::OldCode, Open.Source, Is);
    if (Open.Old == Open.New)
      Map.StaleEntries.insert(Open.Old);
    return std::nullopt;
  }
  if (Open.Old != Was || Old.IsEndless)
    Map.addPlace(Program.place(Open.Old), Open.New);
  if (Old.IsEndless || New.IsEndless || !Mapped) {
    if (Old.IsEndless != New.IsEndless || (!Old.IsEndless && Was != Is))
      noteDifference(Mismatch::Operand, Open.Source, Is);
    return std::nullopt;
  }
  if (Mapped->IsIncomplete)
    return std::nullopt;
  if (Old.Function != Source) {
    if (MayDefer) {
      Deferred.push_back({Open.Source, Was, Is, /*KeepsFrame=*/false});
      return std::nullopt;
    }
    uint64_t Offset = Was - Program.function(Old.Function).Address;
    if (int32_t Distance = Mapped->Distances[Offset];
        Distance != MappedFunction::Unmapped &&
        Mapped->Entry + Distance != Is &&
        !Visited.contains({raw(Was), raw(Is)})) {
      noteDifference(Mismatch::Operand, Open.Source, Was);
      return std::nullopt;
    }
  }
  return markVisited(Old, Is) ? compare(Old, New.First) : std::nullopt;
}

void CodeWalker::drain(bool MayDefer) {
  while (!Pending.empty()) {
    std::optional<Claim> Open = Pending.back();
    Pending.pop_back();
    while (Open)
      Open = advance(*Open, MayDefer);
  }
}

void CodeWalker::push(const Claim &Open) {
  // Most claims are about a function's entry or about unmoved code, and hold
  // trivially. Queue only the claims that need decoding.
  CodeLocation Place = Program.place(Open.Old);
  const MappedFunction *Mapped = Map.find(Place.Function);
  if (Mapped ? Place.Offset || Open.New != Mapped->Entry : Open.New != Open.Old)
    Pending.push_back(Open);
}

void CodeWalker::finish() {
  llvm::append_range(Pending, std::exchange(Deferred, {}));
  drain(/*MayDefer=*/false);
  Map.sortRanges();
}

} // namespace zbrs
