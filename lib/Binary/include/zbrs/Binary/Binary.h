//===- Binary.h - The functions that BOLT sees in a file ------------------===//
//
// BOLT finds a profile's functions by name and its branches by offset, so the
// names and bounds here must be the ones that it derives itself
// (RewriteInstance::discoverFileObjects, adjustFunctionBoundaries and
// disassemblePLT). Loading reads tables only, and decodes no code but the PLT.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_BINARY_BINARY_H
#define ZBRS_BINARY_BINARY_H

#include "zbrs/Elf/Bat.h"
#include "zbrs/Elf/ElfFile.h"

#include "llvm/ADT/StringMap.h"

#include <mutex>

namespace zbrs {

/// An index into Binary::functions().
using FunctionId = uint32_t;
constexpr FunctionId NoFunction = UINT32_MAX;

struct CodeLocation {
  FunctionId Function = NoFunction;
  uint32_t Offset = 0;

  bool isKnown() const { return Function != NoFunction; }
  friend auto operator<=>(const CodeLocation &, const CodeLocation &) = default;
};

/// A fragment is entered by a jump, with its parent's frame on the stack.
inline bool namesFragment(StringRef Name) { return Name.contains(".cold"); }

struct Function {
  enum class Origin : uint8_t { Symbol, Frame, PltSlot, PltHeader };

  StringRef Stem; ///< The name, before BOLT decorates it.
  LinkAddress Address;
  LinkAddress Lsda; ///< Zero if there is none.
  uint32_t Size;
  uint32_t PaddedSize; ///< Up to the next function.
  uint32_t Ordinal;    ///< From 1 among the locals of this name; else zero.
  /// A function and its .cold fragments are linked in a ring.
  FunctionId NextFragment;
  Origin Source;

  bool contains(LinkAddress Place) const { return Place - Address < Size; }
  bool isPlt() const { return Source >= Origin::PltSlot; }
  bool isFragment() const { return namesFragment(Stem); }
  /// The name in a profile.
  std::string name() const;
};

/// A place within a function that a symbol or a pointer in data refers to.
struct InnerLabel {
  LinkAddress Address;
  bool IsEntry;
};

/// Data amid AArch64 code.
struct ConstantIsland {
  LinkAddress Start;
  LinkAddress End;
};

/// A nop or a jump that the kernel turns into the other as a key changes.
struct StaticBranch {
  LinkAddress Address;
  LinkAddress Target;
};

/// BOLT writes "f(*2)" for a function that has two names, and reads that as "f"
/// (BinaryFunction::getPrintName).
inline StringRef withoutAliasCount(StringRef Name) {
  return Name.contains('(') ? Name.split("(*").first : Name;
}

class Binary {
public:
  /// \p File must outlive the result.
  static Expected<std::unique_ptr<Binary>> load(const ElfFile &File,
                                                bool AllowStripped = false);

  const ElfFile &file() const { return File; }
  /// Sorted by address.
  std::span<const Function> functions() const { return Functions; }
  const Function &function(FunctionId Id) const { return Functions[Id]; }

  /// Finds a function by any name that a profile may have for it. Returns
  /// NoFunction if there is none, or several.
  FunctionId findFunction(StringRef Name) const;

  /// Returns the function that owns \p Address, perhaps as padding.
  std::optional<FunctionId> functionAt(LinkAddress Address) const {
    CodeLocation Place = place(Address);
    return Place.isKnown() ? std::optional(Place.Function) : std::nullopt;
  }
  CodeLocation place(FileOffset Offset) const;
  CodeLocation place(LinkAddress Address) const;

  /// Returns zero for an unknown location.
  LinkAddress addressOf(CodeLocation At) const {
    return At.isKnown() ? Functions[At.Function].Address + At.Offset
                        : LinkAddress();
  }

  /// Returns the function that \p Member is a part of and its fragments,
  /// sorted.
  std::vector<FunctionId> fragmentsOf(FunctionId Member) const;
  /// Whether a symbol of no size is that of a fragment which GCC has left
  /// empty, and which so lies at the address of another function.
  bool isEmptyFragment(StringRef Name, LinkAddress Address) const;
  Bytes codeOf(const Function &Owner) const;
  std::span<const InnerLabel> labelsIn(const Function &Owner) const;
  std::span<const ConstantIsland> islandsIn(const Function &Owner) const;
  std::span<const StaticBranch> staticBranchesIn(const Function &Owner) const;

  /// Whether the file was linked with --emit-relocs.
  bool keepsRelocations() const { return KeepsRelocations; }
  /// Whether \p Place may hold an entry of a jump table. The relocations tell,
  /// if the linker kept them.
  bool mayHoldTableEntry(LinkAddress Place) const;

  /// Whether BOLT wrote the file. Names are then those of the original.
  bool isOptimised() const;
  /// Whether BOLT had relocations with which to reorder the functions.
  bool hasMovedFunctions() const;
  /// Returns null unless BOLT has rewritten the function.
  const BatPart *partOf(FunctionId Id) const;
  /// Returns the function from which BOLT split \p Id off, or else \p Id.
  FunctionId mainPartOf(FunctionId Id) const;

private:
  class Loader;

  explicit Binary(const ElfFile &File) : File(File) {}

  Error readTranslation(const Section &Note);
  Error nameLocalsAsInOriginal();
  void indexNames() const;

  const ElfFile &File;
  std::vector<Function> Functions;
  std::vector<LinkAddress> Starts; ///< Of Functions; dense, to search quickly.
  /// Cuts the code into slices of 2^SliceBits bytes, from the first function
  /// on, and holds for each how many functions start before it.
  std::vector<FunctionId> StartsBeforeSlice;
  unsigned SliceBits = 0;
  std::vector<InnerLabel> Labels;
  std::vector<ConstantIsland> Islands;
  std::vector<StaticBranch> StaticBranches;
  std::vector<LinkAddress> RelocatedData;
  bool KeepsRelocations = false;

  // The first findFunction() fills these, as a conversion may need none.
  mutable std::once_flag AreNamesIndexed;
  mutable llvm::StringMap<FunctionId> ByName, ByStem;

  // Only for an optimised file.
  std::vector<BatPart> Parts;
  std::vector<const BatPart *> PartOfFunction;
  llvm::StringMap<uint32_t> LocalNames; ///< How many locals have each.
};

} // namespace zbrs

#endif // ZBRS_BINARY_BINARY_H
