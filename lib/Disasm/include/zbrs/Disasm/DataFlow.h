//===- DataFlow.h - What an instruction does to a pointer -----------------===//
//
// Just enough to follow an address from register to register, and to see
// whether it is dereferenced or computed with.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_DISASM_DATAFLOW_H
#define ZBRS_DISASM_DATAFLOW_H

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVector.h"

#include <cstdint>

namespace zbrs {

/// Something that holds a value. Small numbers are LLVM's for whole registers.
enum class Storage : uint64_t {
  None = 0,
  Immediate = 1 << 16,
  Displacement, ///< Of a memory operand; PC-relative or not.
  Loaded,       ///< What the memory operand holds.
  /// Memory at a register plus a constant. The high half is the register's
  /// number plus one, and the low half the constant.
  FirstVariable = uint64_t(1) << 32,
};

enum class CallRole : uint8_t {
  Clobbered,
  Preserved,
  LeadingArgument, ///< The first or the second.
  LaterArgument,
};

struct DataFlow {
  enum class Operation : uint8_t {
    Other,
    Copy, ///< Perhaps on a condition, or with a constant added.
    Add,
    Subtract,
    Compare,
    TestLowBit,
  };

  Operation Kind = Operation::Other;
  Storage Result = Storage::None;
  llvm::SmallVector<Storage, 4> Inputs;
  /// The terms of the address that is loaded from.
  llvm::SmallVector<Storage, 4> Address;
  llvm::SmallVector<Storage, 4> Overwritten;
  int64_t Displacement = 0;
  bool AddsConstant = false; ///< Known only on x86-64.
  /// It asks whether the last comparison was less or greater, not just equal.
  bool TestsOrder = false;

  /// Whether \p Place may lose its value. A variable is lost with the register
  /// that leads to it, and to a wide store that starts below it.
  bool overwrites(Storage Place) const {
    constexpr uint64_t WidestStore = 64;
    return llvm::any_of(Overwritten, [&](Storage Lost) {
      uint64_t Distance = uint64_t(Place) - uint64_t(Lost);
      return Place < Storage::FirstVariable
                 ? Lost == Place
                 : uint64_t(Place) >> 32 == uint64_t(Lost) + 1 ||
                       Distance < (Kind == Operation::Other ? WidestStore : 1);
    });
  }
};

} // namespace zbrs

#endif // ZBRS_DISASM_DATAFLOW_H
