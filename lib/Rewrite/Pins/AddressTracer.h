//===- AddressTracer.h - Follows an address of code to its uses -----------===//
//
// A function pointer is copied, stored, tested for equality and called, and
// none of that depends on where the function lies. The tracer looks for any
// other use. It follows one address through registers and variables, along
// direct branches and a few calls deep.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_REWRITE_PINS_ADDRESSTRACER_H
#define ZBRS_LIB_REWRITE_PINS_ADDRESSTRACER_H

#include "zbrs/Binary/Listing.h"
#include "zbrs/Rewrite/CodeReferences.h"

#include <map>
#include <set>

namespace zbrs {

class AddressTracer {
public:
  using Kinds = std::set<AddressUse::Kind>;

  AddressTracer(const Binary &Program, std::span<const FunctionTraits> Traits,
                const Decoder &Decode)
      : Program(Program), Traits(Traits), Decode(Decode) {}

  /// Returns the uses of the address \p Value, which the instruction at
  /// \p Start has in \p Operand. Storage::Immediate stands for any absolute
  /// operand, including a displacement.
  Kinds trace(LinkAddress Start, Storage Operand, LinkAddress Value);

  /// Follows the return address that the instruction at \p Load puts in a
  /// register. Returns whether the function reads the bytes at that address, or
  /// returns to an offset from it.
  bool skipsAfterCall(LinkAddress Load);

private:
  /// Holder contains the traced address before the instruction at Place.
  struct Fact {
    LinkAddress Place;
    Storage Holder;
    uint8_t CallDepth = 0;
    bool HasOffset = false; ///< An offset has been added to the address.

    friend auto operator<=>(const Fact &, const Fact &) = default;
  };
  struct Position {
    const Listing *Code;
    size_t Index;
  };

  std::optional<Position> locate(LinkAddress Place);
  DataFlow dataFlowAt(const Listing &Code, size_t Index) const;
  bool isOrderTestedAfter(Position At) const;
  Kinds explore(Fact First);
  bool step(const Fact &Known, Position At);
  void noteUse(Fact Known, Position At, const DataFlow &Effect);
  void followCall(const Fact &Known, LinkAddress Callee);
  void advance(Fact Known, const Instruction &Inst);

  const Binary &Program;
  std::span<const FunctionTraits> Traits;
  const Decoder &Decode;
  std::map<FunctionId, Listing> Listings;
  std::vector<Fact> Pending;
  Kinds Found;
  bool IsReturnAddress = false;
};

} // namespace zbrs

#endif // ZBRS_LIB_REWRITE_PINS_ADDRESSTRACER_H
