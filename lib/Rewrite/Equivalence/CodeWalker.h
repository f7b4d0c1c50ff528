//===- CodeWalker.h - Walks the old and the new code in step --------------===//
//
// A claim says that the output, run from one address, does what the input did
// from another. It holds if the first instructions are the same, and the claims
// about all that they lead to hold too: their successors, landing pads, and the
// entries of their jump tables. A claim that is being checked may be assumed,
// so each pair of places is visited once. Code that has not moved ends a walk;
// it is compared in place.
//
// Beside those of InstructionSet.h, these rewrites are allowed:
//
// - Nops and direct jumps come and go. With inverted conditions, that covers
// any
//   order of blocks, and conditional tail calls.
// - A conditional branch is dropped if both ways lead to the same instruction,
// or
//   if one leads past the end of the function, as for __builtin_unreachable().
// - A jump table, or data amid AArch64 code, is copied.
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

/// Reads steps by address, from one file.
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

  // Each of these makes a claim on behalf of the instruction or the data at
  // Source, and notes a difference if that does not hold.

  /// Running from \p New does what running from \p Old did.
  void expectEntry(LinkAddress Source, LinkAddress Old, LinkAddress New) {
    push({Source, Old, New, /*KeepsFrame=*/false});
  }
  /// The two addresses are of the same object, table or function.
  void expectAddress(LinkAddress Source, const AddressPair &Pair);
  /// The instruction \p Old does what \p New does, and leads to the same. This
  /// makes no claim about the next one.
  std::optional<Match> expectStep(const Step &Old, const Step &New);

  /// Checks the claims that are still open, and sorts the map.
  void finish();

  /// Blames the function that holds \p Source, or else the one that has moved
  /// from \p Target.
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
    /// The last place on the way that lies in the function where it began.
    LinkAddress LastInside{};
    bool IsUnreachable = false; ///< The way ends past the end of a function.
    bool IsEndless = false;     ///< The jumps go round in a circle.
  };

  FunctionId functionAt(LinkAddress Old);
  Destination skipOld(const Claim &Open, FunctionId Home);
  Destination skipNew(LinkAddress New, FunctionId Home, LinkAddress Origin);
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
  /// Claims about other functions wait until all entries have been walked, so
  /// that a wrong one is blamed on its source.
  std::vector<Claim> Deferred;
  llvm::DenseSet<uint64_t> NewEntries;
  /// For each new entry that a pointer leads to, the first function there.
  llvm::DenseMap<uint64_t, FunctionId> PointedTo;
  /// Pairs of places that are not the first of their old one.
  llvm::DenseSet<std::pair<uint64_t, uint64_t>> Visited;
  llvm::DenseSet<std::pair<uint64_t, uint64_t>> VisitedTables;
  llvm::DenseSet<FunctionId> HaveFixedOffsets;
  FunctionId Current = 0; ///< Speeds up functionAt().
};

} // namespace zbrs

#endif // ZBRS_LIB_REWRITE_EQUIVALENCE_CODEWALKER_H
