//===- Pins.h - The functions that must not move --------------------------===//
//
// llvm-bolt updates what refers to a function as a whole, and the jump tables
// that it knows. Whatever else depends on where code lies, or on its bytes,
// goes wrong silently. A pinned function is one that llvm-bolt is told to
// leave.
//
// A pin too many costs a little speed, and one too few a broken program. So
// where the extent of a reference is unknown, the rules take all that it might
// reach.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_REWRITE_PINS_H
#define ZBRS_REWRITE_PINS_H

#include "zbrs/Rewrite/CodeReferences.h"

#include "llvm/ADT/BitVector.h"

#include <map>

namespace zbrs {

enum class PinReason : uint8_t {
  ReadAsData,
  InRange,
  ReachedByOffset,
  InnerAddress,
  RelativePointer,
  FallThrough,
  PrefixData,
  ComputedGoto,
  RuntimeTable,
  SkippedAfterCall,
  LargeCodeModel,
  SharedName,
  CalledFromRange,
};

/// Returns a clause about the function, such as "its code is read as data".
StringRef describe(PinReason Reason);

/// A function is pinned together with its fragments.
using Pins = std::map<FunctionId, PinReason>;

struct PinOptions {
  /// Whether llvm-bolt updates a label's address in a dynamic relocation.
  bool UpdatesDynamicLabels = true;
  /// The functions that are known to run, by FunctionId; may be empty.
  llvm::BitVector Executed;
};

/// Returns, by FunctionId, whether any code or data refers to each function.
Expected<llvm::BitVector> findReferenced(const Binary &Program,
                                         const CodeReferences &References);

Expected<Pins> findPins(const Binary &Program, const CodeReferences &References,
                        const PinOptions &Options);

} // namespace zbrs

#endif // ZBRS_REWRITE_PINS_H
