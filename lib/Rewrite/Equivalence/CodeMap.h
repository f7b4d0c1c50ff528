//===- CodeMap.h - Where each instruction has gone ------------------------===//

#ifndef ZBRS_LIB_REWRITE_EQUIVALENCE_CODEMAP_H
#define ZBRS_LIB_REWRITE_EQUIVALENCE_CODEMAP_H

#include "zbrs/Binary/Binary.h"

#include "llvm/ADT/BitVector.h"

#include <set>

namespace zbrs {

/// New code, and the old code that it stands for.
struct CodeRange {
  enum class Kind : uint8_t {
    Copy,      ///< Instructions that have kept their lengths.
    Reencoded, ///< One instruction that has not.
    Filler,    ///< A nop or a jump, at which the state is as it was at Old.
  };

  LinkAddress Start;
  LinkAddress Old;
  uint32_t Size;
  FunctionId Function; ///< The one that holds Old.
  Kind Origin;
};

struct MappedFunction {
  LinkAddress Entry;
  /// By offset in the old function, the place at which the new code is in the
  /// same state: its distance from Entry, or Unmapped.
  std::vector<int32_t> Distances;
  size_t Instructions = 0; ///< Those that were compared.
  /// The walk has met a difference, so the map of this function is not whole.
  bool IsIncomplete = false;

  static constexpr int32_t Unmapped = INT32_MIN;
};

class CodeMap {
public:
  explicit CodeMap(const Binary &Program)
      : Program(Program), Functions(Program.functions().size()) {}

  /// Returns null unless the function has moved.
  const MappedFunction *find(FunctionId Id) const {
    return Id == NoFunction ? nullptr : Functions[Id].get();
  }
  MappedFunction *find(FunctionId Id) {
    return Id == NoFunction ? nullptr : Functions[Id].get();
  }
  /// Returns the function that has moved away from \p Old, or NoFunction.
  FunctionId findMovedFrom(LinkAddress Old) const;

  /// Returns \p Old itself if it has not moved, and nothing if no walk has
  /// reached it.
  std::optional<LinkAddress> translate(LinkAddress Old) const;

  /// Sorted by their new address, once sortRanges() has been called.
  std::span<const CodeRange> ranges() const { return Ranges; }

  /// Returns, by FunctionId, whether its instructions have another order now,
  /// or lie in several parts.
  llvm::BitVector findReordered() const;

  void addFunction(FunctionId Id, LinkAddress Entry);
  /// Keeps the first place that each old one is given.
  void addPlace(CodeLocation Old, LinkAddress New);
  void addRange(const CodeRange &Range);
  void sortRanges();

  /// The old places in moved functions to which the output still branches.
  std::set<LinkAddress> StaleEntries;

private:
  const Binary &Program;
  std::vector<std::unique_ptr<MappedFunction>> Functions;
  std::vector<CodeRange> Ranges;
};

} // namespace zbrs

#endif // ZBRS_LIB_REWRITE_EQUIVALENCE_CODEMAP_H
