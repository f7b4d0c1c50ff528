//===- CodeReferences.h - Who refers to which code ------------------------===//
//
// The facts from which Pins.h decides what must not move. They come from every
// relocation and every instruction, since code that never ran in training can
// run in production.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_REWRITE_CODEREFERENCES_H
#define ZBRS_REWRITE_CODEREFERENCES_H

#include "zbrs/Binary/Binary.h"
#include "zbrs/Elf/Relocations.h"

namespace zbrs {

/// An address of code that a function makes, other than by branching to it.
struct AddressUse {
  enum class Kind : uint8_t {
    Taken, ///< Every use is listed as this, and perhaps as one of the others.
    Read,  ///< Code is loaded from it, as if it were data.
    Base,  ///< A variable is added to it.
    Bound, ///< It is subtracted, or compared as less or greater.
  };

  FunctionId User;
  LinkAddress Address;
  Kind Use;

  friend auto operator<=>(const AddressUse &, const AddressUse &) = default;
};

struct FunctionTraits {
  bool IsBranchTarget = false; ///< Of another function's code.
  bool HasIndirectJump = false;
  bool FallsOffEnd = false; ///< Its last instruction goes on to the next.
  /// It reads what follows a call to it, or returns past that.
  bool SkipsAfterCall = false;
  /// It finds the GOT from its own address, as in the large code model.
  bool MeasuresToGot = false;
};

struct CodeReferences {
  std::vector<FunctionTraits> Traits; ///< By FunctionId.
  std::vector<AddressUse> Uses;       ///< Sorted.
  /// The relocations in data that lead to code, sorted by place.
  std::vector<Relocation> Pointers;
  /// Data that starts with a distance to code, and who takes its address.
  std::vector<std::pair<LinkAddress, FunctionId>> DistanceTables;
  /// Symbols to which a relocation adds a constant, each with the sum.
  std::vector<std::pair<LinkAddress, LinkAddress>> Sums;
  /// What the loader may call or hand out.
  std::vector<LinkAddress> Exports;
};

/// Decodes all of \p Program. It starts no threads, which would take the
/// signals of a recording that follows.
Expected<CodeReferences> findCodeReferences(const Binary &Program);

} // namespace zbrs

#endif // ZBRS_REWRITE_CODEREFERENCES_H
