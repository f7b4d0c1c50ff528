//===- CodeReferences.h - Who refers to which code ------------------------===//
//
// Pins.h decides from these references what must not move, and the proof checks
// each of them. They come from every relocation and every instruction, since
// code that never ran in training can run in production.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_REWRITE_CODEREFERENCES_H
#define ZBRS_REWRITE_CODEREFERENCES_H

#include "zbrs/Binary/Binary.h"
#include "zbrs/Elf/Relocations.h"

#include "llvm/ADT/BitVector.h"

namespace zbrs {

/// A code address that a function uses other than as a direct branch target.
struct AddressUse {
  enum class Kind : uint8_t {
    Taken, ///< Listed for every use, in addition to any kind below.
    Read,  ///< Memory at the address is read as data.
    Base,  ///< A variable is added to the address.
    Bound, ///< The address is subtracted, or compared for order.
  };

  FunctionId User;
  LinkAddress Address;
  Kind Use;

  friend auto operator<=>(const AddressUse &, const AddressUse &) = default;
};

struct FunctionTraits {
  bool IsBranchTarget = false; ///< Another function branches into this one.
  bool HasIndirectJump = false;
  /// The function may refer to the middle of another function.
  bool MayEnterMidFunction = false;
  /// A jump to another function may be too short for llvm-bolt to redirect.
  bool HasShortJumpOut = false;
  bool FallsOffEnd = false;  ///< The last instruction falls through.
  bool HasExit = false;      ///< The function returns or makes a tail call.
  bool NeverReturns = false; ///< False if that is not known.
  /// The target of the last instruction, if that is a direct call.
  LinkAddress LastCallee{};
  /// The function reads the bytes at its return address, or returns past them.
  bool SkipsAfterCall = false;
  /// The function computes the GOT's address with R_X86_64_GOTPC64.
  bool UsesLargeCodeModel = false;
  bool IsRelocatedByLoader = false;
  /// The function has several FDEs, or an LSDA with an explicit LPStart.
  bool HasSplitUnwinding = false;
};

/// Data whose address a function takes, and whose entries lead into that
/// function.
struct JumpTable {
  LinkAddress Start;
  uint64_t Size;
  /// The entries are 32-bit offsets from Start, rather than absolute addresses.
  bool IsRelative;
  /// Zero for an unreachable case, whose entry points just past the function.
  std::vector<LinkAddress> Targets;
};

/// A call through a GOT slot that always holds the same function of this file.
/// Linkers make such a call direct only if the compiler has marked it for that,
/// which rustc does not.
struct GotCall {
  LinkAddress Place;
  LinkAddress Callee;
};

/// The section .eh_frame, together with .eh_frame_hdr if the two are adjacent.
struct FrameTableRange {
  LinkAddress Start{};
  uint64_t Size = 0;

  bool contains(LinkAddress Place) const { return Place - Start < Size; }
};

struct CodeReferences {
  std::vector<FunctionTraits> Traits; ///< By FunctionId.
  std::vector<AddressUse> Uses;       ///< Sorted.
  /// The relocations in data that refer to code, sorted by place.
  std::vector<Relocation> Pointers;
  /// The relocations in code that refer to code or jump tables, sorted by
  /// place.
  std::vector<Relocation> InCode;
  /// Possible jump tables: data that starts with a reference to code, paired
  /// with each function that takes the data's address.
  std::vector<std::pair<LinkAddress, FunctionId>> TableUses;
  std::vector<JumpTable> JumpTables; ///< Sorted.
  /// For each relocation with an addend to a named code symbol, the symbol's
  /// address and the resulting target.
  std::vector<std::pair<LinkAddress, LinkAddress>> SymbolsWithAddend;
  /// The entry point, .init, .fini and the values of the dynamic symbols.
  std::vector<LinkAddress> Exports;
  /// The code addresses that sections of unknown format refer to.
  std::vector<LinkAddress> InUnknownSections;
  /// The personality routines that a CIE refers to directly.
  std::vector<LinkAddress> Personalities;
  /// The branches through a register that have the notrack prefix.
  std::vector<LinkAddress> NoTrackBranches;
  std::vector<GotCall> GotCalls; ///< Sorted by place.
  /// The unwind tables that only PT_GNU_EH_FRAME leads to, and that an output
  /// with new ones therefore need not keep. Empty if anything else refers to
  /// them, as the start-up code of a static program does.
  FrameTableRange Superseded;

  std::span<const Relocation> relocationsIn(LinkAddress Start,
                                            uint64_t Size) const {
    return placedIn(InCode, Start, Size);
  }
  /// Return the table that starts at, or contains, \p Place; null if none does.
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

/// Decodes all of \p Program, on the calling thread only: worker threads would
/// outlive the call, and receive the signals meant for a later recording.
Expected<CodeReferences> findCodeReferences(const Binary &Program);

/// Returns, by FunctionId, whether any address in each function is taken.
llvm::BitVector findAddressTaken(const Binary &Program,
                                 const CodeReferences &References);

/// Returns, by FunctionId, whether any code or data refers to each function.
llvm::BitVector findReferenced(const Binary &Program,
                               const CodeReferences &References);

} // namespace zbrs

#endif // ZBRS_REWRITE_CODEREFERENCES_H
