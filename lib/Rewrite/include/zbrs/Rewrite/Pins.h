//===- Pins.h - The functions that must not move --------------------------===//
//
// The proof compares an output with its input, and cannot see what a program
// does with the address or the bytes of its code. The rules here look for such
// uses in the input. A pinned function is one that llvm-bolt is told to skip.
//
// A needless pin costs a little speed, but a missing pin breaks the program. So
// where the extent of a reference is unknown, the rules pin all that the
// reference might reach.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_REWRITE_PINS_H
#define ZBRS_REWRITE_PINS_H

#include "zbrs/Rewrite/CodeReferences.h"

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
  RelocatedLabel,
  UnknownSection,
  Personality,
  SplitUnwinding,
  TextRelocation,
  Alignment,
  SkippedAfterCall,
  LargeCodeModel,
  CalledFromRange,
};

/// Returns a clause about the function, such as "its code is read as data".
StringRef describe(PinReason Reason);

/// A function is pinned together with its fragments.
using Pins = std::map<FunctionId, PinReason>;

/// Compilers align each function so, unless they optimise for size.
constexpr uint64_t LeastMovedAlignment = 16;
/// All moved functions may have to get one alignment. A larger one would pad
/// the hot code too much, so a function that may need more is pinned.
constexpr uint64_t MaxMovedAlignment = 64;

/// Returns the largest alignment that the source may have requested for the
/// function. ELF does not record it, but both the function's address and its
/// section are at least that aligned.
uint64_t findAlignment(const Binary &Program, FunctionId Id);

/// Returns the alignment that would do for all moved functions. Only
/// address-taken functions count, as a program sees alignment only in pointers.
uint64_t chooseAlignment(const Binary &Program,
                         const CodeReferences &References, const Pins &Pinned);

struct PinOptions {
  /// Whether llvm-bolt can update a dynamic relocation to a label inside a
  /// function. Before version 21 it fails, naming only one such function per
  /// run.
  bool UpdatesDynamicLabels = true;
  std::vector<FunctionId> Executed; ///< The functions that are known to run.
};

Pins findPins(const Binary &Program, const CodeReferences &References,
              const PinOptions &Options);

} // namespace zbrs

#endif // ZBRS_REWRITE_PINS_H
