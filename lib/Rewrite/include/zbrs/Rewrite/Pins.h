//===- Pins.h - The functions that must not move --------------------------===//
//
// The proof compares an output with its input, and cannot see what a program
// does with the address or the bytes of its code. These rules look for that in
// the input alone. A pinned function is one that llvm-bolt is told to leave.
//
// A pin too many costs a little speed, and one too few a broken program. So
// where the extent of a reference is unknown, the rules take all that it might
// reach.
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

/// llvm-bolt gives all moved functions one alignment. A larger one would pad
/// the hot code too much, so a function that may need more is pinned.
constexpr uint64_t MaxMovedAlignment = 64;

/// Returns the alignment that the source may have asked for. No file records
/// it, but both the function's address and its section have at least as much.
uint64_t findAlignment(const Binary &Program, FunctionId Id);

/// Returns the one alignment that llvm-bolt is to give all moved functions. A
/// program can rely on it only through a pointer, and more spreads the code.
uint64_t chooseAlignment(const Binary &Program,
                         const CodeReferences &References, const Pins &Pinned);

struct PinOptions {
  /// Whether llvm-bolt takes a label's address in a dynamic relocation. Before
  /// version 21 it fails, and names only one function in each run.
  bool UpdatesDynamicLabels = true;
  std::vector<FunctionId> Executed; ///< Those that are known to run.
};

Pins findPins(const Binary &Program, const CodeReferences &References,
              const PinOptions &Options);

} // namespace zbrs

#endif // ZBRS_REWRITE_PINS_H
