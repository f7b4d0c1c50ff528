//===- LineSamples.cpp - Counts by line and discriminator -----------------===//

#include "CountSamples.h"

#include "SourceMap.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/IR/DebugInfoMetadata.h"

#include <tbb/parallel_for_each.h>

namespace zbrs {

namespace {

/// The code that a compiler knows by one name: clones, and static namesakes.
struct Namesakes {
  std::vector<std::pair<const SourceUnit *, const Subprogram *>> Members;
  sp::FunctionSamples *Samples = nullptr;
  bool HasRun = false;
};

struct NamedCall {
  uint32_t Source;
  StringRef Callee;
  uint64_t Count;
};

/// Adds one subprogram to the samples of its name.
class SubprogramCounter {
public:
  SubprogramCounter(const DebugFile &Debug, const SourceUnit &Unit,
                    const Subprogram &Code, sp::FunctionSamples &Top)
      : Debug(Debug), Unit(Unit), Code(Code), Samples(Code.Scopes.size()) {
    Samples.front() = &Top;
  }

  void addBody(std::span<const CountedInstruction> Counts);
  void addCalls(std::span<const NamedCall> Calls);

private:
  sp::LineLocation keyOf(uint32_t Scope, SourceLine At) const;
  sp::FunctionSamples &samplesOf(uint32_t Scope);
  void raise(uint32_t Scope, SourceLine At, uint64_t Count);

  const DebugFile &Debug;
  const SourceUnit &Unit;
  const Subprogram &Code;
  std::vector<sp::FunctionSamples *> Samples; ///< By scope, once needed.
  sp::FunctionSamples Discarded;
};

} // namespace

/// Drops the suffixes that the compiler drops before it looks a name up.
static StringRef canonicalName(const DebugFile &Debug, StringRef Name) {
  return Debug.format().isForGcc()
             ? Name.split('.').first
             : sp::FunctionSamples::getCanonicalFnName(Name);
}

sp::LineLocation SubprogramCounter::keyOf(uint32_t Scope, SourceLine At) const {
  constexpr uint32_t Mask = 0xffff;
  uint32_t Offset =
      (At.Line -
       Unit.Subroutines[Code.Scopes[Scope].Subroutine].DeclarationLine) &
      Mask;
  // Up to 12, GCC writes discriminators, but looks every line up without one.
  if (Debug.format().isForGcc())
    return {Offset, Unit.GccVersion > 12 ? At.Discriminator & Mask : 0};
  if (Debug.keys().AreFlowSensitive)
    return {Offset, At.Discriminator};
  return {Offset, llvm::DILocation::getBaseDiscriminatorFromDiscriminator(
                      At.Discriminator)};
}

sp::FunctionSamples &SubprogramCounter::samplesOf(uint32_t Scope) {
  if (!Samples[Scope]) {
    const auto &[Subroutine, Caller, Site] = Code.Scopes[Scope];
    StringRef Name = canonicalName(Debug, Unit.Subroutines[Subroutine].Name);
    Samples[Scope] =
        Name.empty() || isAmbiguous(Name)
            ? &Discarded
            : &inlinedSamples(samplesOf(Caller), keyOf(Caller, Site), Name);
  }
  return *Samples[Scope];
}

void SubprogramCounter::raise(uint32_t Scope, SourceLine At, uint64_t Count) {
  if (Debug.format().isForGcc() && !At.Line)
    return;
  // An unrolled loop's line runs several times for each pass through its code.
  if (!Debug.format().isForGcc() && !Debug.keys().AreFlowSensitive)
    Count = llvm::SaturatingMultiply<uint64_t>(
        Count, llvm::DILocation::getDuplicationFactorFromDiscriminator(
                   At.Discriminator));
  auto [Offset, Discriminator] = keyOf(Scope, At);
  sp::FunctionSamples &Body = samplesOf(Scope);
  llvm::ErrorOr<uint64_t> Before = Body.findSamplesAt(Offset, Discriminator);
  if (!Before || *Before < Count)
    Body.addBodySamples(Offset, Discriminator, Count - (Before ? *Before : 0));
}

void SubprogramCounter::addBody(std::span<const CountedInstruction> Counts) {
  std::vector<uint64_t> Totals(Code.Scopes.size());
  const PlacedInstruction *Last = nullptr;
  for (const PlacedInstruction &Each : Code.Instructions) {
    const CountedInstruction &Counted = Counts[Each.Index];
    Totals[Each.Scope] = llvm::SaturatingMultiplyAdd<uint64_t>(
        Counted.Count, Counted.Size, Totals[Each.Scope]);
    if (!Last || Last->Scope != Each.Scope || Last->At != Each.At ||
        Counts[Last->Index].Count < Counted.Count)
      raise(Each.Scope, Each.At, Counted.Count);
    Last = &Each;
  }
  for (uint32_t Scope = Totals.size(); Scope--;) {
    if (Totals[Scope])
      samplesOf(Scope).addTotalSamples(Totals[Scope]);
    uint64_t &Outer = Totals[Code.Scopes[Scope].Caller];
    Outer = llvm::SaturatingAdd(Outer, Totals[Scope]);
  }
}

/// \p Calls is sorted by source.
void SubprogramCounter::addCalls(std::span<const NamedCall> Calls) {
  auto Next = Calls.begin();
  for (const PlacedInstruction &Each : Code.Instructions) {
    if (Next != Calls.end() && Next->Source < Each.Index)
      Next = std::ranges::lower_bound(Next, Calls.end(), Each.Index, {},
                                      &NamedCall::Source);
    for (; Next != Calls.end() && Next->Source == Each.Index; ++Next) {
      auto [Offset, Discriminator] = keyOf(Each.Scope, Each.At);
      samplesOf(Each.Scope)
          .addCalledTargetSamples(Offset, Discriminator,
                                  sp::FunctionId(Next->Callee), Next->Count);
    }
  }
}

/// GCC goes by the symbol, and gives a static C++ function no linkage name.
static StringRef nameSubprogram(const DebugFile &Debug, const SourceUnit &Unit,
                                const Subprogram &Code, LinkAddress Start) {
  StringRef Name = canonicalName(
      Debug, Unit.Subroutines[Code.Scopes.front().Subroutine].Name);
  std::span<const Symbol> Symbols = Debug.symbolsAt(Start);
  if (!Debug.format().isForGcc() || Symbols.empty() ||
      llvm::any_of(Symbols, [&](const Symbol &Each) {
        return canonicalName(Debug, Each.Name) == Name;
      }))
    return Name;
  return canonicalName(Debug, Symbols.front().Name);
}

Expected<FileSamples> countLines(const DebugFile &Debug,
                                 const CodeCounts &Counts,
                                 llvm::UniqueStringSaver &Names) {
  Expected<std::vector<SourceUnit>> Units = mapToSource(Debug, Counts, Names);
  if (!Units)
    return Units.takeError();
  FileSamples Result{{}, llvm::BitVector(Counts.Instructions.size())};
  llvm::MapVector<StringRef, Namesakes> ByName;
  llvm::DenseMap<uint32_t, StringRef> NameOfStart;
  for (const SourceUnit &Unit : *Units)
    for (const Subprogram &Code : Unit.Subprograms) {
      uint32_t First = Code.Instructions.front().Index;
      StringRef Name = Names.save(nameSubprogram(
          Debug, Unit, Code, Counts.Instructions[First].Address));
      // Where the linker has folded functions, the first stands for them all.
      if (Name.empty() || Result.IsCovered[First])
        continue;
      Namesakes &Group = ByName[Name];
      Group.Members.emplace_back(&Unit, &Code);
      FunctionId Previous = NoFunction;
      for (const PlacedInstruction &Each : Code.Instructions) {
        const CountedInstruction &Counted = Counts.Instructions[Each.Index];
        Result.IsCovered.set(Each.Index);
        Group.HasRun |= Counted.Count != 0;
        if (Unit.GccVersion)
          Result.RanByGcc[Unit.GccVersion] += Counted.Count;
        if (std::exchange(Previous, Counted.Function) != Counted.Function &&
            Debug.isEntry(Counted.Address))
          NameOfStart[Each.Index] = Name;
      }
      Group.Samples = &Result.Functions.create(sp::SampleContext(Name));
    }

  std::vector<NamedCall> Calls;
  for (const auto &[Source, Target, Count] : Counts.Calls)
    if (StringRef Callee = NameOfStart.lookup(Target); !Callee.empty()) {
      ByName[Callee].Samples->addHeadSamples(Count);
      if (Source)
        Calls.push_back({*Source, Callee, Count});
    }
  std::ranges::sort(Calls, {}, &NamedCall::Source);

  tbb::parallel_for_each(ByName, [&](const auto &Entry) {
    const Namesakes &Group = Entry.second;
    for (auto [Unit, Code] : Group.Members) {
      SubprogramCounter Counter(Debug, *Unit, *Code, *Group.Samples);
      if (Group.HasRun)
        Counter.addBody(Counts.Instructions);
      Counter.addCalls(Calls);
    }
  });
  return Result;
}

} // namespace zbrs
