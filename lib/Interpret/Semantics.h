//===- Semantics.h - The instructions that are modelled -------------------===//
//
// Each file of Semantics/ lists the instructions of one family. To model
// another, add a rule there: the family's test tries all its forms.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_INTERPRET_SEMANTICS_H
#define ZBRS_LIB_INTERPRET_SEMANTICS_H

#include "Operation.h"

#include "zbrs/Interpret/Interpreter.h"

#include <span>

namespace zbrs::x86 {

enum Trait : unsigned {
  /// The result does not depend on a register that is both sources.
  CancelsItself = 1 << 0,
  Vital = 1 << 1,
  /// The destination is a source too. The VEX form has an operand for that.
  Merges = 1 << 2,
  UsesFloatMode = 1 << 3,
};

/// For an instruction on general registers.
struct IntegerRule {
  const char *Mnemonic;
  /// For operands of 8, 16, 32 and 64 bits. Null if not modelled.
  std::array<Handler, 4> BySize;
  unsigned Traits = 0;
};

#define ZBRS_ALL_SIZES(F, ...)                                                 \
  {F<uint8_t __VA_OPT__(, ) __VA_ARGS__>,                                      \
   F<uint16_t __VA_OPT__(, ) __VA_ARGS__>,                                     \
   F<uint32_t __VA_OPT__(, ) __VA_ARGS__>,                                     \
   F<uint64_t __VA_OPT__(, ) __VA_ARGS__>}
#define ZBRS_WIDE_SIZES(F, ...)                                                \
  {nullptr, nullptr, F<uint32_t __VA_OPT__(, ) __VA_ARGS__>,                   \
   F<uint64_t __VA_OPT__(, ) __VA_ARGS__>}

/// For an SSE instruction and its VEX form, which has a "v" in front.
struct VectorRule {
  const char *Mnemonic;
  Handler Execute;
  unsigned Traits = 0;
};

std::span<const IntegerRule> arithmeticRules();
std::span<const IntegerRule> bitRules();
std::span<const IntegerRule> environmentRules();
std::span<const IntegerRule> moveRules();
std::span<const IntegerRule> multiplyRules();
std::span<const IntegerRule> shiftRules();
std::span<const IntegerRule> stringRules();

/// For EVEX forms alone.
std::span<const VectorRule> evexRules();
constexpr uint8_t ZeroesMasked = 8; ///< See Semantics/Evex.cpp.

std::span<const VectorRule> floatRules();
std::span<const VectorRule> maskRules();
std::span<const VectorRule> laneRules();
std::span<const VectorRule> shuffleRules();
std::span<const VectorRule> textSearchRules();
std::span<const VectorRule> vectorMoveRules();

} // namespace zbrs::x86

#endif // ZBRS_LIB_INTERPRET_SEMANTICS_H
