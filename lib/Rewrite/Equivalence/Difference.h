//===- Difference.h - What keeps a function from being proven -------------===//

#ifndef ZBRS_LIB_REWRITE_EQUIVALENCE_DIFFERENCE_H
#define ZBRS_LIB_REWRITE_EQUIVALENCE_DIFFERENCE_H

#include "zbrs/Binary/Binary.h"
#include "zbrs/Support/Failure.h"

#include <map>

namespace zbrs {

struct Difference {
  enum class Kind : uint8_t {
    Instruction, ///< An instruction or the control flow differs.
    Operand,
    Folded, ///< Pointers to two functions have become equal.
    Alignment,
    OldCode,    ///< A reference still leads to the old copy.
    UnwindRule, ///< In .eh_frame, .debug_frame or .sframe.
    CallSite,
    LandingPadBase,
    PatchSite,
  };

  Kind What;
  LinkAddress Place; ///< An address in the input.

  /// Whether a code-changing llvm-bolt flag can explain the difference.
  bool isInCode() const { return What <= Kind::Alignment; }
};

/// Returns a clause, such as "an operand at 0x1234 leads elsewhere".
std::string describe(const Difference &Found);

/// The first difference found in each function. The key NoFunction holds a
/// difference that no pin can avoid.
class Differences : public std::map<FunctionId, Difference> {
public:
  /// A difference outside the code replaces one in code, since no flag of the
  /// user's can excuse the former.
  void note(FunctionId Id, Difference Found) {
    if (auto [Known, IsNew] = try_emplace(Id, Found);
        Known->second.isInCode() && !Found.isInCode())
      Known->second = Found;
  }
};

} // namespace zbrs

#endif // ZBRS_LIB_REWRITE_EQUIVALENCE_DIFFERENCE_H
