//===- AddressTracer.h - Follows an address of code to its uses -----------===//
//
// A function pointer is copied, stored, tested for equality and called, and
// none of that depends on where the function lies. The tracer looks for
// anything else. It follows one address through registers and variables, along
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

  AddressTracer(const Binary &Program, const Decoder &Decode)
      : Program(Program), Decode(Decode) {}

  /// The instruction at \p Start has the address in \p Operand. For
  /// Storage::Immediate, the displacement is tried too, if it equals \p Value.
  Kinds trace(LinkAddress Start, Storage Operand, LinkAddress Value);

  /// The instruction at \p Load puts a return address in a register. Returns
  /// whether the code there is read, or is gone back to at an offset.
  bool skipsAfterCall(LinkAddress Load);

private:
  /// Says that Holder has the address as the instruction at Place begins.
  struct Fact {
    LinkAddress Place;
    Storage Holder;
    uint8_t CallDepth = 0;
    bool HasOffset = false; ///< A variable has been added.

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
  const Decoder &Decode;
  std::map<FunctionId, Listing> Listings;
  std::vector<Fact> Pending;
  Kinds Found;
  bool IsReturnAddress = false;
};

} // namespace zbrs

#endif // ZBRS_LIB_REWRITE_PINS_ADDRESSTRACER_H
