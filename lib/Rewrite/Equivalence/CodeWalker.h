//===- CodeWalker.h - Walks the old and the new code in step --------------===//
//
// A claim says that the output, run from one address, does what the input did
// from another. A claim holds if the first instructions are the same, and so do
// the claims about their successors, landing pads and jump table entries. A
// claim that is being checked may be assumed, so each pair of addresses is
// visited once. A walk ends at code that has not moved, which
// checkRetainedCode() compares in place.
//
// Besides the rewrites in InstructionSet.h, these are allowed:
//
// - Nops and direct jumps are added or removed. With inverted conditions, that
//   covers any order of blocks, and conditional tail calls.
// - A conditional branch is dropped if both successors are the same, or if one
//   lies past the end of the function, as for __builtin_unreachable().
// - A jump table or a constant island is copied.
// - A call of a PLT stub, or a jump to it, goes through the stub's GOT slot
//   instead, if the stub does nothing else.
// - A call through a GOT slot that cannot change is direct.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_REWRITE_EQUIVALENCE_CODEWALKER_H
#define ZBRS_LIB_REWRITE_EQUIVALENCE_CODEWALKER_H

#include "Difference.h"
#include "InstructionSet.h"
#include "MovedFunctions.h"
#include "UnwindLookup.h"

#include "zbrs/Rewrite/CodeReferences.h"

#include "llvm/ADT/DenseSet.h"

namespace zbrs {

class CodeReader {
public:
  CodeReader(const ElfFile &File, InstructionSet &Set) : File(File), Set(Set) {}

  /// Returns the bytes up to the end of the section, if that holds code.
  Bytes codeFrom(LinkAddress Address);
  Step read(LinkAddress Address) {
    return Set.read(codeFrom(Address), Address);
  }

private:
  const ElfFile &File;
  InstructionSet &Set;
  std::array<const Section *, 3> Recent{};
};

class CodeWalker {
public:
  /// Walks each moved function from the entry that its symbol gives.
  CodeWalker(const Binary &Program, const CodeReferences &References,
             const ElfFile &Output, const MovedFunctions &Moved);

  // The expect methods check a claim for the instruction or data at Source, and
  // note a difference if the claim does not hold.

  /// Claims that running from \p New does what running from \p Old did.
  void expectEntry(LinkAddress Source, LinkAddress Old, LinkAddress New) {
    push({Source, Old, New, /*KeepsFrame=*/false});
  }
  /// Claims that both addresses refer to the same object, table or function.
  void expectAddress(LinkAddress Source, const AddressPair &Pair);
  /// Claims that \p New does what \p Old did, with equivalent operands and
  /// branch targets. The fall-through successors are not checked.
  std::optional<Match> expectStep(const Step &Old, const Step &New);

  /// Runs the pending and deferred comparisons, and sorts Map.
  void finish();

  /// Records a difference against the moved function that contains \p Source,
  /// or else against the function that contains \p Target.
  void noteDifference(Difference::Kind What, LinkAddress Source,
                      LinkAddress Target = {});

  const Binary &Program;
  const CodeReferences &References;
  const ElfFile &Output;
  CodeMap Map{Program};
  Differences Found;
  std::unique_ptr<InstructionSet> Set;
  CodeReader OldCode{Program.file(), *Set}, NewCode{Output, *Set};
  CallSiteLookup OldSites{Program.file()}, NewSites{Output};

private:
  struct Claim {
    LinkAddress Source;
    LinkAddress Old;
    LinkAddress New;
    /// Old is reached in the frame of Source: by a jump, not by a call.
    bool KeepsFrame;
  };
  /// The first instruction that is neither a nop nor a jump.
  struct Destination {
    Step First;
    FunctionId Function = NoFunction;
    /// The last address passed that lies in the function where skipping began.
    LinkAddress LastInside{};
    bool IsUnreachable = false; ///< Skipping ran past a function's end.
    bool IsEndless = false;     ///< The jumps form an infinite loop.
  };

  FunctionId functionAt(LinkAddress Old);
  Destination skipOld(const Claim &Open, FunctionId Home);
  Destination skipNew(LinkAddress New, FunctionId Home, const Destination &Old);
  bool bypassesStub(const Step &New, LinkAddress Stub) const;
  bool markVisited(const Destination &Old, LinkAddress New);
  std::optional<Claim> skipRedundantBranch(const Step &Old, LinkAddress New);
  std::optional<Claim> compare(const Destination &Old, const Step &New);
  std::optional<Claim> advance(const Claim &Open, bool MayDefer);
  void drain(bool MayDefer);
  void push(const Claim &Open);
  void expectTable(LinkAddress Source, const JumpTable &Table, LinkAddress New);
  bool expectIsland(FunctionId Id, const AddressPair &Pair);
  void expectSameOffsets(FunctionId Id);

  std::vector<Claim> Pending;
  /// Claims that cross into another function wait until all entries have been
  /// walked, so that a wrong reference is blamed on the function that makes it.
  std::vector<Claim> Deferred;
  llvm::DenseSet<uint64_t> NewEntries;
  /// For each new entry that a pointer refers to, the first function found
  /// there. A second function at the same entry has been folded.
  llvm::DenseMap<uint64_t, FunctionId> PointedTo;
  /// The visited pairs of old and new address that Map cannot hold, as Map
  /// keeps only one new address for each old one.
  llvm::DenseSet<std::pair<uint64_t, uint64_t>> Visited;
  llvm::DenseSet<std::pair<uint64_t, uint64_t>> VisitedTables;
  llvm::DenseSet<FunctionId> HaveFixedOffsets;
  FunctionId Current = 0; ///< Caches the last result of functionAt().
};

} // namespace zbrs

#endif // ZBRS_LIB_REWRITE_EQUIVALENCE_CODEWALKER_H
