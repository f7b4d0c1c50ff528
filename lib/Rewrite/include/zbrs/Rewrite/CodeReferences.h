//===- CodeReferences.h - Who refers to which code ------------------------===//
//
// The facts from which Pins.h decides what must not move, and the proof knows
// what to follow. They come from every relocation and every instruction, since
// code that never ran in training can run in production.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_REWRITE_CODEREFERENCES_H
#define ZBRS_REWRITE_CODEREFERENCES_H

#include "zbrs/Binary/Binary.h"
#include "zbrs/Elf/Relocations.h"

#include "llvm/ADT/BitVector.h"

namespace zbrs {

/// An address of code that a function makes, other than by branching to it.
struct AddressUse {
  enum class Kind : uint8_t {
    Taken, ///< Every use is listed as this, and perhaps as one of the others.
    Read,  ///< Code is loaded from it, as if it were data.
    Base,  ///< A variable is added to it.
    Bound, ///< It is subtracted, or compared as less or greater.
  };

  FunctionId User;
  LinkAddress Address;
  Kind Use;

  friend auto operator<=>(const AddressUse &, const AddressUse &) = default;
};

struct FunctionTraits {
  bool IsBranchTarget = false; ///< Of another function's code.
  bool HasIndirectJump = false;
  /// It may lead to a place past the start of another function.
  bool MayEnterMidFunction = false;
  bool FallsOffEnd = false; ///< Its last instruction goes on to the next.
  bool HasExit = false;     ///< It returns, or jumps to another function.
  /// What its last instruction calls, if that is a direct call.
  LinkAddress LastCallee{};
  /// It reads what follows a call to it, or returns past that.
  bool SkipsAfterCall = false;
  /// It finds the GOT from its own address, as in the large code model.
  bool UsesLargeCodeModel = false;
  bool IsRelocatedByLoader = false;
  /// It has several FDEs, or landing pads that count from another place.
  bool HasSplitUnwinding = false;
};

/// Data whose address a function takes, and whose entries lead into that
/// function.
struct JumpTable {
  LinkAddress Start;
  uint64_t Size;
  /// The entries are 32-bit distances from Start, and not pointers.
  bool IsRelative;
  /// Zero for a case that cannot happen, which points just past the function.
  std::vector<LinkAddress> Targets;
};

struct CodeReferences {
  std::vector<FunctionTraits> Traits; ///< By FunctionId.
  std::vector<AddressUse> Uses;       ///< Sorted.
  /// The relocations in data that lead to code, sorted by place.
  std::vector<Relocation> Pointers;
  /// Those in code that lead to code or to a jump table, likewise.
  std::vector<Relocation> InCode;
  /// Data that starts with a reference to code, and who takes its address.
  std::vector<std::pair<LinkAddress, FunctionId>> TableUses;
  std::vector<JumpTable> JumpTables; ///< Sorted.
  /// Symbols to which a relocation adds a constant, each with the sum.
  std::vector<std::pair<LinkAddress, LinkAddress>> SymbolsWithAddend;
  /// What the loader may call or hand out.
  std::vector<LinkAddress> Exports;
  /// What a section refers to whose format is unknown.
  std::vector<LinkAddress> InUnknownSections;
  /// The routines that an unwind table names by their address.
  std::vector<LinkAddress> Personalities;
  /// The branches through a register that have the notrack prefix.
  std::vector<LinkAddress> NoTrackBranches;

  std::span<const Relocation> relocationsIn(LinkAddress Start,
                                            uint64_t Size) const {
    return placedIn(InCode, Start, Size);
  }
  /// These return null if no table starts at, or holds, \p Place.
  const JumpTable *findTable(LinkAddress Place) const;
  const JumpTable *findTableAround(LinkAddress Place) const;
  /// Whether \p Pointer serves a jump table, and cannot be a function pointer.
  bool isOnlyTableEntry(const Binary &Program, const Relocation &Pointer) const;
};

/// A program defines these symbols to learn where llvm-bolt has put hot code.
inline bool isHotBound(StringRef Name) { return Name.starts_with("__hot_"); }
inline bool namesHotBound(const Relocation &Entry) {
  return isHotBound(Entry.SymbolName);
}

/// Decodes all of \p Program. It starts no threads, which would take the
/// signals of a recording that follows.
Expected<CodeReferences> findCodeReferences(const Binary &Program);

/// Returns, by FunctionId, whether the program can get a pointer into each
/// function.
llvm::BitVector findAddressTaken(const Binary &Program,
                                 const CodeReferences &References);

/// Returns, by FunctionId, whether any code or data refers to each function.
llvm::BitVector findReferenced(const Binary &Program,
                               const CodeReferences &References);

} // namespace zbrs

#endif // ZBRS_REWRITE_CODEREFERENCES_H
