//===- Pins.cpp - The functions that must not move ------------------------===//

#include "zbrs/Rewrite/Pins.h"

#include "CodeSymbols.h"
#include "JumpTables.h"
#include "SectionRoles.h"

#include "zbrs/Binary/Listing.h"
#include "zbrs/Disasm/Padding.h"

#include "llvm/ADT/Sequence.h"

namespace zbrs {
namespace {

using Form = Relocation::Kind;
using Use = AddressUse::Kind;

class PinFinder {
public:
  PinFinder(const Binary &Program, const CodeReferences &References)
      : Program(Program), References(References) {}

  Pins run(const PinOptions &Options);

private:
  /// Returns the functions that overlap the range [Start, End).
  auto functionsIn(LinkAddress Start, LinkAddress End) const {
    auto Past = [&](LinkAddress Address) -> FunctionId {
      return std::ranges::lower_bound(All, Address, {}, &Function::Address) -
             All.begin();
    };
    FunctionId First = Program.functionAt(Start).value_or(Past(Start));
    return llvm::seq(First, std::max(First, Past(End)));
  }
  std::optional<FunctionId> functionAround(LinkAddress Address) const;
  bool isPatchSite(const Relocation &Pointer) const;
  bool isJumpStub(FunctionId Id) const;
  bool mayReturnPastEnd(FunctionId Id) const;

  void pin(FunctionId Id, PinReason Reason);
  void pinAt(LinkAddress Address, PinReason Reason);
  void pinRange(LinkAddress Start, LinkAddress End, PinReason Reason);
  void pinReachableFrom(LinkAddress Base);
  void pinJumpStubsAround(LinkAddress Address);

  void applyRelativePointers();
  void applyInnerPointers(bool UpdatesDynamicLabels);
  void applyUses(std::span<const AddressUse> OfOneFunction);
  void applyMarkers();
  void applyNeighbours();
  void applyUnreferenced(std::span<const FunctionId> Executed);
  void applyReturnAddresses();

  const Binary &Program;
  const CodeReferences &References;
  const CodeSymbols Symbols{Program};
  std::span<const Function> All = Program.functions();
  Decoder Decode{Program.file().architecture()};
  /// The code addresses that an instruction takes or that data holds.
  std::set<LinkAddress> Taken;
  /// The code addresses in the tables of switches and computed gotos.
  std::set<LinkAddress> JumpTargets;
  llvm::BitVector IsAddressTaken = findAddressTaken(Program, References);
  llvm::BitVector IsReferenced = findReferenced(Program, References);
  /// The functions whose bytes must stay as they are.
  llvm::BitVector IsFrozen{unsigned(All.size())};
  std::vector<const Section *> SiteTables;
  Pins Result;
};

} // namespace

StringRef describe(PinReason Reason) {
  switch (Reason) {
  case PinReason::ReadAsData:
    return "its code is read as data";
  case PinReason::InRange:
    return "it lies in a range of addresses that the program measures or "
           "tests, as between two markers or in a CFI jump table";
  case PinReason::ReachedByOffset:
    return "it is reached by an offset from a symbol, or is that symbol";
  case PinReason::InnerAddress:
    return "the address of a label in it is used, as by a table of label "
           "differences";
  case PinReason::RelativePointer:
    return "data holds its distance, which llvm-bolt does not update";
  case PinReason::FallThrough:
    return "code may run off the end of one function into the next";
  case PinReason::PrefixData:
    return "data or a patch site lies just before its entry";
  case PinReason::RelocatedLabel:
    return "it has a computed goto or a patch site, whose table llvm-bolt "
           "updates only from version 21, and not with packed relocations";
  case PinReason::UnknownSection:
    return "a section refers to it whose format zbrs does not know";
  case PinReason::Personality:
    return "the unwind tables name it as a personality routine";
  case PinReason::SplitUnwinding:
    return "its unwind tables are in several parts, as from assembly, or from "
           "-fsplit-machine-functions with exceptions";
  case PinReason::TextRelocation:
    return "the loader writes to its code";
  case PinReason::Alignment:
    return "its address is taken, and may be meant to be aligned to more than "
           "64 bytes";
  case PinReason::SkippedAfterCall:
    return "a function that it calls reads or skips what follows the call, as "
           "with -fsplit-stack";
  case PinReason::LargeCodeModel:
    return "it is built with -mcmodel=large, whose distances to the GOT "
           "llvm-bolt does not update";
  case PinReason::CalledFromRange:
    return "it is called from code whose bytes must not change";
  }
  llvm_unreachable("every reason has a text");
}

/// Returns the function that contains \p Address after its first byte, if any.
std::optional<FunctionId> PinFinder::functionAround(LinkAddress Address) const {
  std::optional<FunctionId> Id = Program.functionAt(Address);
  bool IsInner =
      Id && All[*Id].contains(Address) && All[*Id].Address != Address;
  return IsInner ? Id : std::nullopt;
}

bool PinFinder::isPatchSite(const Relocation &Pointer) const {
  return llvm::any_of(SiteTables, [&](const Section *Table) {
    return Table->contains(Pointer.Place);
  });
}

/// Whether the function is a lone jump, as in a -fsanitize=cfi jump table.
bool PinFinder::isJumpStub(FunctionId Id) const {
  constexpr size_t MaxSize = 16;
  Listing Code(Program, Id, Decode);
  auto Jump = std::ranges::find(Code.Instructions, TransferKind::Jump,
                                &Instruction::Kind);
  // An endbr64 or a bti may precede the jump.
  return Code.Owner.Size <= MaxSize && Jump != Code.Instructions.end() &&
         Jump - Code.Instructions.begin() <= 1;
}

void PinFinder::pin(FunctionId Id, PinReason Reason) {
  if (!All[Id].isPlt())
    for (FunctionId Member : Program.fragmentsOf(Id))
      Result.emplace(Member, Reason);
}

void PinFinder::pinAt(LinkAddress Address, PinReason Reason) {
  if (std::optional<FunctionId> Id = Program.functionAt(Address))
    pin(*Id, Reason);
}

/// Pins the functions in [Start, End) and freezes their bytes. Also pins the
/// function at \p End, as llvm-bolt would move the range's bound along with it.
void PinFinder::pinRange(LinkAddress Start, LinkAddress End, PinReason Reason) {
  for (FunctionId Id : functionsIn(Start, End)) {
    pin(Id, Reason);
    IsFrozen.set(Id);
  }
  pinAt(End, Reason);
}

/// Pins the functions that an unknown offset from \p Base may reach: all up to
/// the last unreferenced function of the same object file. If a function beyond
/// that is reached too, its old copy is still there to run.
void PinFinder::pinReachableFrom(LinkAddress Base) {
  LinkAddress End = Base + 1;
  for (FunctionId Id : functionsIn(Base, Symbols.objectAround(Base).second))
    if (!IsReferenced[Id])
      End = All[Id].Address + 1;
  for (FunctionId Id : functionsIn(Base, End))
    pin(Id, PinReason::ReachedByOffset);
}

void PinFinder::pinJumpStubsAround(LinkAddress Address) {
  std::optional<FunctionId> Middle = Program.functionAt(Address);
  if (!Middle)
    return;
  for (FunctionId Id = *Middle; Id < All.size() && isJumpStub(Id); ++Id)
    pin(Id, PinReason::InRange);
  for (FunctionId Id = *Middle; Id < All.size() && isJumpStub(Id); --Id)
    pin(Id, PinReason::InRange);
}

/// Pins the targets of PC-relative data outside jump tables. An entry may be
/// relative to itself or to the start of its table, so both targets are pinned.
void PinFinder::applyRelativePointers() {
  auto Use = References.TableUses.begin();
  LinkAddress Start{}, NextEntry{};
  for (const Relocation &Entry : References.Pointers) {
    if (Entry.Form == Form::Absolute)
      continue;
    if (std::exchange(NextEntry, Entry.Place + Entry.Size) != Entry.Place)
      Start = {};
    for (; Use != References.TableUses.end() && Use->first <= Entry.Place;
         ++Use)
      if (Use->first == Entry.Place)
        Start = Entry.Place;
    if (References.findTableAround(Entry.Place))
      continue;
    LinkAddress Target = Entry.target();
    if (LinkAddress FromTable = Start + (Target - Entry.Place);
        raw(Start) && Symbols.startsFunction(FromTable))
      pinAt(FromTable, PinReason::RelativePointer);
    pinAt(Entry.SymbolName.empty() ? Target : Entry.SymbolAddress,
          PinReason::RelativePointer);
  }
}

/// Pins the functions that data points into, except from a jump table or a list
/// of patch sites. Other tables, such as those of restartable sequences, may
/// hold offsets beside the pointer, which cannot be updated. A pointer counts
/// as a jump table entry if an adjacent one points into the same function.
void PinFinder::applyInnerPointers(bool UpdatesDynamicLabels) {
  std::span<const Relocation> Pointers = References.Pointers;
  for (auto [Index, Entry] : llvm::enumerate(Pointers)) {
    std::optional<FunctionId> Id = functionAround(Entry.target());
    if (!Id || Entry.Form != Form::Absolute)
      continue;
    if (Entry.Source == Relocation::Table::Packed ||
        (Entry.Source == Relocation::Table::Dynamic && !UpdatesDynamicLabels))
      pin(*Id, PinReason::RelocatedLabel);
    if (isPatchSite(Entry))
      continue;
    auto IsSiblingEntry = [&, Place = Entry.Place](size_t Other, int64_t Step) {
      return Other < Pointers.size() && Pointers[Other].Place == Place + Step &&
             isInSameFunction(Program, *Id, Pointers[Other].target());
    };
    bool Jumps = llvm::any_of(Program.fragmentsOf(*Id), [&](FunctionId Member) {
      return References.Traits[Member].HasIndirectJump;
    });
    if (!Jumps ||
        !(IsSiblingEntry(Index - 1, -8) || IsSiblingEntry(Index + 1, 8)))
      pin(*Id, PinReason::InnerAddress);
    JumpTargets.insert(Entry.target());
  }
}

void PinFinder::applyUses(std::span<const AddressUse> OfOneFunction) {
  // The last address that was read or computed with, which may start a range.
  std::optional<LinkAddress> Start;
  for (auto [User, Address, Kind] : OfOneFunction) {
    std::optional<FunctionId> Around = functionAround(Address);
    if (References.Traits[User].UsesLargeCodeModel) {
      pinAt(Address, PinReason::LargeCodeModel);
      continue;
    }
    // AArch64 compilers lower a switch to a label plus an offset, and llvm-bolt
    // keeps the offsets within such a function.
    if (Program.file().architecture() == Architecture::AArch64 && Around &&
        isInSameFunction(Program, User, Address))
      continue;
    if (Around && (Kind != Use::Taken || !JumpTargets.contains(Address)))
      pin(*Around, PinReason::InnerAddress);
    if (Kind == Use::Read) {
      LinkAddress End =
          Symbols.isMarker(Address) && Symbols.startsFunction(Address)
              ? Symbols.objectAround(Address).second
              : Address + 1;
      for (FunctionId Id : functionsIn(Address, End)) {
        pin(Id, PinReason::ReadAsData);
        IsFrozen.set(Id);
      }
    } else if (Kind == Use::Base && !Around) {
      pinReachableFrom(Address);
    } else if (Kind == Use::Bound) {
      pinAt(Address, PinReason::InRange);
      pinJumpStubsAround(Address);
      if (Start && *Start < Address)
        pinRange(*Start, Address, PinReason::InRange);
      else if (!Around)
        pinReachableFrom(Address);
    }
    if (Kind != Use::Taken)
      Start = Address;
  }
}

/// Pins the code around each non-function symbol whose address is taken. Such a
/// marker may bound a range in code that AddressTracer does not reach.
void PinFinder::applyMarkers() {
  std::optional<LinkAddress> Previous;
  for (LinkAddress Address : Taken) {
    if (!Symbols.isMarker(Address) || JumpTargets.contains(Address))
      continue;
    // A marker that ends a range lies just past the range's last function.
    auto Last = LinkAddress(raw(Address) - 1);
    const Section *Home = Program.file().sectionAt(Last);
    bool EndsSection = Home && Home->IsCode && Home->end() == Address;
    if (Previous && (Address <= Symbols.objectAround(*Previous).second ||
                     (EndsSection && *Previous == Home->Address))) {
      pinRange(*Previous, Address, PinReason::InRange);
    } else if (!Symbols.startsFunction(Address) && !EndsSection) {
      pinAt(Last, PinReason::InRange);
    }
    if (!EndsSection)
      pinReachableFrom(Address);
    Previous = Address;
  }
  for (LinkAddress Address : Symbols.dataEnds())
    pinAt(Address, PinReason::InRange);
  for (auto [Symbol, Sum] : References.SymbolsWithAddend) {
    pinAt(Symbol, PinReason::ReachedByOffset);
    pinAt(Sum, PinReason::ReachedByOffset);
  }
}

/// A call at the end of a function is normally noreturn. But if the function
/// has no other exit and the callee may return, control falls through into the
/// next function. That happens in assembly, and after Clang deletes an endless
/// loop.
bool PinFinder::mayReturnPastEnd(FunctionId Id) const {
  const FunctionTraits &Traits = References.Traits[Id];
  std::optional<FunctionId> Callee = Program.functionAt(Traits.LastCallee);
  return !Traits.HasExit && Callee && !References.Traits[*Callee].NeverReturns;
}

void PinFinder::applyNeighbours() {
  for (FunctionId Id = 0; Id < All.size(); ++Id)
    if (mayReturnPastEnd(Id))
      pin(Id, PinReason::FallThrough);
  for (FunctionId Id = 0; Id + 1 < All.size(); ++Id) {
    const Function &Current = All[Id], &Next = All[Id + 1];
    if (Current.isPlt() || Current.Address + Current.PaddedSize != Next.Address)
      continue;
    if (References.Traits[Id].FallsOffEnd) {
      pin(Id, PinReason::FallThrough);
      pin(Id + 1, PinReason::FallThrough);
    }
    // Data before a function's entry can be read through a pointer to the
    // function, as -fsanitize=function reads its type hash.
    Bytes Gap = Program.file().bytesFrom(Current.Address);
    if (IsAddressTaken[Id + 1] && Gap.size() >= Current.PaddedSize &&
        !isPadding(Gap.first(Current.PaddedSize).subspan(Current.Size),
                   Program.file().architecture()))
      pin(Id + 1, PinReason::PrefixData);
  }
  // -fpatchable-function-entry=N,M puts nops before the entry, and llvm-bolt
  // would not move the nops with the function.
  for (const Relocation &Entry : References.Pointers) {
    if (Entry.Form != Form::Absolute || !isPatchSite(Entry))
      continue;
    auto Next =
        std::ranges::upper_bound(All, Entry.target(), {}, &Function::Address);
    Bytes Code = Program.file().bytesFrom(Entry.target());
    if (Next != All.end() && Next->Address - Entry.target() <= Code.size() &&
        isPadding(Code.first(Next->Address - Entry.target()),
                  Program.file().architecture()))
      pin(Next - All.begin(), PinReason::PrefixData);
  }
}

/// A function that ran though nothing refers to it was reached by an offset
/// from some other address. Pins the function, and every taken address in its
/// object file that could be the base.
void PinFinder::applyUnreferenced(std::span<const FunctionId> Executed) {
  for (FunctionId Id : Executed) {
    if (IsReferenced[Id] || Result.contains(Id))
      continue;
    pin(Id, PinReason::ReachedByOffset);
    auto [Start, End] = Symbols.objectAround(All[Id].Address);
    for (auto Base = Taken.lower_bound(Start);
         Base != Taken.end() && *Base < End; ++Base)
      pinReachableFrom(*Base);
  }
}

void PinFinder::applyReturnAddresses() {
  auto Skips = [&](LinkAddress Callee) {
    std::optional<FunctionId> Id = Program.functionAt(Callee);
    return Id && References.Traits[*Id].SkipsAfterCall;
  };
  if (llvm::none_of(References.Traits,
                    std::mem_fn(&FunctionTraits::SkipsAfterCall)))
    return;
  // A function that tail-calls a SkipsAfterCall function passes on its own
  // return address. The first pass finds these forwarders, and the second pins
  // callers.
  std::set<LinkAddress> Forwarders;
  for (bool IsCall : {false, true})
    for (FunctionId Id = 0; Id < All.size(); ++Id)
      for (Listing Code(Program, Id, Decode);
           const Instruction &Inst : Code.Instructions) {
        auto Target = LinkAddress(Inst.Operand);
        if (!Inst.Operand || All[Id].contains(Target) ||
            !(Skips(Target) || Forwarders.contains(Target)))
          continue;
        if (IsCall)
          pin(Id, PinReason::SkippedAfterCall);
        else if (isDirect(Inst.Kind) && !isCall(Inst.Kind))
          Forwarders.insert(All[Id].Address);
      }
}

Pins PinFinder::run(const PinOptions &Options) {
  for (const AddressUse &Each : References.Uses)
    Taken.insert(Each.Address);
  for (const Relocation &Entry : References.Pointers)
    if (Entry.Form == Form::Absolute)
      Taken.insert(Entry.target());
  for (const Section &Each : Program.file().sections())
    if (Each.IsLoaded &&
        roleOf(Program.file(), Each) == SectionRole::PatchSites)
      SiteTables.push_back(&Each);
  for (FunctionId Id = 0; Id < All.size(); ++Id) {
    if (References.Traits[Id].UsesLargeCodeModel)
      pin(Id, PinReason::LargeCodeModel);
    if (References.Traits[Id].HasSplitUnwinding)
      pin(Id, PinReason::SplitUnwinding);
    if (References.Traits[Id].IsRelocatedByLoader)
      pin(Id, PinReason::TextRelocation);
    if (IsAddressTaken[Id] && findAlignment(Program, Id) > MaxMovedAlignment)
      pin(Id, PinReason::Alignment);
  }
  for (LinkAddress Address : References.InUnknownSections)
    pinAt(Address, PinReason::UnknownSection);
  for (LinkAddress Address : References.Personalities)
    pinAt(Address, PinReason::Personality);
  applyReturnAddresses();
  applyRelativePointers();
  applyInnerPointers(Options.UpdatesDynamicLabels);
  for (std::span Rest = References.Uses; !Rest.empty();) {
    size_t Count = std::ranges::upper_bound(Rest, Rest.front().User, {},
                                            &AddressUse::User) -
                   Rest.begin();
    applyUses(Rest.first(Count));
    Rest = Rest.subspan(Count);
  }
  applyMarkers();
  applyNeighbours();
  applyUnreferenced(Options.Executed);

  // llvm-bolt patches a pinned function's references to moved functions. So to
  // keep a function's bytes unchanged, pin all that the function refers to.
  for (FunctionId Id : IsFrozen.set_bits())
    for (Listing Code(Program, Id, Decode);
         const Instruction &Inst : Code.Instructions)
      pinAt(LinkAddress(Inst.Operand), PinReason::CalledFromRange);
  for (const AddressUse &Each : References.Uses)
    if (IsFrozen[Each.User])
      pinAt(Each.Address, PinReason::CalledFromRange);
  return std::move(Result);
}

Pins findPins(const Binary &Program, const CodeReferences &References,
              const PinOptions &Options) {
  return PinFinder(Program, References).run(Options);
}

} // namespace zbrs
