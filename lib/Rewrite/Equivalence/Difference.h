//===- Difference.h - What keeps a function from being proven -------------===//

#ifndef ZBRS_LIB_REWRITE_EQUIVALENCE_DIFFERENCE_H
#define ZBRS_LIB_REWRITE_EQUIVALENCE_DIFFERENCE_H

#include "zbrs/Binary/Binary.h"
#include "zbrs/Support/Failure.h"

#include <map>

namespace zbrs {

struct Difference {
  enum class Kind : uint8_t {
    Instruction, ///< Or the flow of control.
    Operand,
    Folded, ///< Pointers to two functions have become equal.
    Alignment,
    OldCode,    ///< Something still leads to the old copy.
    UnwindRule, ///< In .eh_frame, .debug_frame or .sframe.
    CallSite,
    LandingPadBase,
    PatchSite,
  };

  Kind What;
  LinkAddress Place; ///< In the input.

  /// Whether a flag that has llvm-bolt change code can be the cause.
  bool isInCode() const { return What <= Kind::Alignment; }
};

/// Returns a clause, such as "an operand at 0x1234 leads elsewhere".
std::string describe(const Difference &Found);

/// The first difference of each function. Under NoFunction is one that no pin
/// can avoid.
class Differences : public std::map<FunctionId, Difference> {
public:
  /// One that is not in code comes first, since the user cannot accept it.
  void note(FunctionId Id, Difference Found) {
    if (auto [Known, IsNew] = try_emplace(Id, Found);
        Known->second.isInCode() && !Found.isInCode())
      Known->second = Found;
  }
};

} // namespace zbrs

#endif // ZBRS_LIB_REWRITE_EQUIVALENCE_DIFFERENCE_H
