//===- CodeMap.h - Where each instruction has gone ------------------------===//

#ifndef ZBRS_LIB_REWRITE_EQUIVALENCE_CODEMAP_H
#define ZBRS_LIB_REWRITE_EQUIVALENCE_CODEMAP_H

#include "zbrs/Binary/Binary.h"

#include "llvm/ADT/BitVector.h"

#include <set>

namespace zbrs {

/// A range of code in the output, and the input code that it corresponds to.
struct CodeRange {
  enum class Kind : uint8_t {
    Copy,      ///< Instructions that have kept their lengths.
    Reencoded, ///< One instruction whose length has changed.
    Filler,    ///< A nop or a jump, with the machine state of Old.
  };

  LinkAddress Start;
  LinkAddress Old;
  uint32_t Size;
  FunctionId Function; ///< The function that contains Old.
  Kind Origin;
};

struct MappedFunction {
  LinkAddress Entry;
  /// For each offset in the old function, the offset from Entry of the
  /// corresponding new code, or Unmapped.
  std::vector<int32_t> Distances;
  size_t Instructions = 0; ///< How many instructions were compared.
  /// The old and the new code differ, so only part of the function is mapped.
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
  /// Returns the moved function whose old code contains \p Old, or NoFunction.
  FunctionId findMovedFrom(LinkAddress Old) const;

  /// Returns the output's address for the input address \p Old: \p Old itself
  /// if its function has not moved, and nothing if \p Old is unmapped.
  std::optional<LinkAddress> translate(LinkAddress Old) const;

  /// Sorted by their new address, once sortRanges() has been called.
  std::span<const CodeRange> ranges() const { return Ranges; }

  /// Returns, by FunctionId, whether a function's instructions were reordered
  /// or split into several parts.
  llvm::BitVector findReordered() const;

  void addFunction(FunctionId Id, LinkAddress Entry);
  /// Maps \p Old to \p New, unless \p Old is already mapped.
  void addPlace(CodeLocation Old, LinkAddress New);
  void addRange(const CodeRange &Range);
  void sortRanges();

  /// The old addresses in moved functions to which the output still branches.
  std::set<LinkAddress> StaleEntries;

private:
  const Binary &Program;
  std::vector<std::unique_ptr<MappedFunction>> Functions;
  std::vector<CodeRange> Ranges;
};

} // namespace zbrs

#endif // ZBRS_LIB_REWRITE_EQUIVALENCE_CODEMAP_H
