//===- JumpTables.h - The jump tables of a function -----------------------===//
//
// Like BOLT, this disregards the bounds check in the code, and reads entries
// until one cannot belong to the table (BinaryContext::analyzeJumpTable).
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_BINARY_JUMPTABLES_H
#define ZBRS_LIB_BINARY_JUMPTABLES_H

#include "zbrs/Binary/Listing.h"

#include <map>

namespace zbrs {

struct JumpTables {
  /// The targets of each table, by its address.
  std::map<LinkAddress, std::vector<LinkAddress>> Targets;
  /// The address of the table that an indirect jump uses, by the jump's.
  std::map<LinkAddress, LinkAddress> TableOfJump;
  /// See Cfg::TableNeighbours.
  std::vector<FunctionId> Neighbours;
};

JumpTables findJumpTables(const Binary &Program, const Decoder &Decode,
                          std::span<const Listing> Fragments);

} // namespace zbrs

#endif // ZBRS_LIB_BINARY_JUMPTABLES_H
