//===- OutsideReferences.cpp - Ways into the middle of a function ---------===//

#include "OutsideReferences.h"
#include "zbrs/Binary/Listing.h"

#include "llvm/ADT/BitVector.h"

#include <tbb/enumerable_thread_specific.h>
#include <tbb/parallel_for.h>

namespace zbrs {
namespace {

/// Tells quickly that an address is not past the start of any function added.
/// Addresses wrap around, which keeps it small however far apart they lie.
class InteriorFilter {
public:
  explicit InteriorFilter(std::span<const Function> All) {
    constexpr uint64_t MaxBits = 1 << 28;
    uint64_t Span = All.back().Address - All.front().Address + All.back().Size;
    Bits.resize(std::bit_ceil(std::min(Span, MaxBits)));
  }

  void add(const Function &Owner) {
    uint64_t End = raw(Owner.Address) + Owner.Size;
    for (uint64_t At = raw(Owner.Address) + 1; At < End;) {
      uint64_t Length = std::min<uint64_t>(End - At, Bits.size() - indexOf(At));
      Bits.set(indexOf(At), indexOf(At) + Length);
      At += Length;
    }
  }

  bool mayHold(uint64_t Address) const { return Bits[indexOf(Address)]; }

private:
  unsigned indexOf(uint64_t Address) const {
    return Address & (Bits.size() - 1);
  }

  llvm::BitVector Bits;
};

void markNeighbours(std::span<const Function> All, FunctionId Id,
                    llvm::BitVector &IsNear) {
  auto AreNear = [&](FunctionId Low, FunctionId High) {
    return All[High].Address - All[Low].Address <
           All[Low].Size + Decoder::NearReach;
  };
  for (FunctionId Low = Id; Low && AreNear(Low - 1, Id); --Low)
    IsNear.set(Low - 1);
  for (FunctionId High = Id + 1; High < All.size() && AreNear(Id, High); ++High)
    IsNear.set(High);
}

} // namespace

OutsideReferences::OutsideReferences(
    const Binary &Program, std::span<const std::vector<FunctionId>> Groups,
    llvm::BitVector IsSampled, std::span<const Reference> Absolute)
    : Program(Program), IsSampled(std::move(IsSampled)),
      Sources(Program.functions().size()) {
  std::span<const Function> All = Program.functions();
  InteriorFilter Wanted(All);
  llvm::BitVector IsNear(All.size());
  for (const std::vector<FunctionId> &Fragments : Groups)
    for (FunctionId Id : Fragments)
      if (!All[Id].isPlt()) {
        Wanted.add(All[Id]);
        markNeighbours(All, Id, IsNear);
      }

  // BOLT takes an address that AArch64 code builds for a label, not an entry.
  if (Program.file().architecture() == Architecture::X86)
    for (const Reference &Next : Absolute)
      if (Wanted.mayHold(raw(Next.Target)))
        Claims.push_back({Next.Target, Claim::Relocation});

  tbb::enumerable_thread_specific<Decoder> Decoders(
      Program.file().architecture());
  tbb::enumerable_thread_specific<std::vector<Claim>> Guesses;
  auto Scan = [&](const tbb::blocked_range<FunctionId> &Range) {
    const Decoder &Decode = Decoders.local();
    std::vector<Claim> &Found = Guesses.local();
    std::vector<uint64_t> Targets;
    for (FunctionId Id = Range.begin(); Id != Range.end(); ++Id) {
      Targets.clear();
      Decode.guessReferences(Program.codeOf(All[Id]), raw(All[Id].Address),
                             IsNear[Id], Targets);
      for (uint64_t Target : Targets)
        if (LinkAddress(Target) > All.front().Address &&
            LinkAddress(Target) < All.back().Address + All.back().Size &&
            Wanted.mayHold(Target))
          Found.push_back({LinkAddress(Target), Id});
    }
  };
  tbb::parallel_for(tbb::blocked_range<FunctionId>(0, All.size()), Scan);
  for (const std::vector<Claim> &Found : Guesses)
    llvm::append_range(Claims, Found);
  std::ranges::sort(Claims, {}, &Claim::Target);
}

std::span<const OutsideReferences::Claim>
OutsideReferences::claimsOn(const Function &Owner) const {
  auto From = [&](LinkAddress Address) {
    return std::ranges::lower_bound(Claims, Address, {}, &Claim::Target);
  };
  return {From(Owner.Address), From(Owner.Address + Owner.Size)};
}

/// In a function that it will not rewrite, BOLT gives up at the first jump that
/// is too short to follow its target (BinaryFunction::scanExternalRefs). Data
/// amid hand-written code is full of those.
bool OutsideReferences::endsScan(const Instruction &Inst) const {
  constexpr unsigned MinWideLength = 4;
  if (!isDirect(Inst.Kind) || Inst.Length >= MinWideLength ||
      !Program.keepsRelocations())
    return false;
  CodeLocation To = Program.place(LinkAddress(Inst.Operand));
  return To.isKnown() && IsSampled[To.Function] &&
         To.Offset < Program.function(To.Function).Size;
}

bool OutsideReferences::confirm(const Claim &Doubtful,
                                const Decoder &Decode) const {
  if (Doubtful.Source == Claim::Relocation)
    return true;
  Decoded &Source = Sources[Doubtful.Source];
  std::call_once(Source.Once, [&] {
    Listing Code(Program, Doubtful.Source, Decode);
    bool IsOnlyScanned =
        !IsSampled[Doubtful.Source] || Code.Instructions.empty();
    for (const Instruction &Inst :
         Code.Instructions.empty() ? Code.BeforeFault : Code.Instructions) {
      if (!Inst.Operand || Code.Owner.contains(LinkAddress(Inst.Operand)))
        continue;
      Source.Operands.push_back(Inst.Operand);
      if (IsOnlyScanned && endsScan(Inst))
        break;
    }
    std::ranges::sort(Source.Operands);
  });
  return std::ranges::binary_search(Source.Operands, raw(Doubtful.Target));
}

} // namespace zbrs
