//===- Hasher.h - BOLT's hashes of functions and blocks -------------------===//
//
// A function's hash covers the names of its opcodes, and tells BOLT whether a
// profile is stale. A block's hash lets it find the block in a changed build:
//
//   bits  0-15  its offset
//        16-31  loose: the set of its mnemonics
//        32-47  strict: its opcodes and operands, in order
//        48-55  the loose hashes of its predecessors
//        56-63  those of its successors
//
// See BinaryFunction::computeHash and computeBlockHashes in BOLT.
// The names are LLVM's, so the hashes suit the BOLT of the LLVM that is linked.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_FORMATS_BOLT_HASHER_H
#define ZBRS_LIB_FORMATS_BOLT_HASHER_H

#include "zbrs/Binary/GraphSet.h"
#include "zbrs/Binary/Listing.h"
#include "zbrs/Elf/References.h"
#include "zbrs/Formats/Bolt/YamlProfile.h"

#include <tbb/enumerable_thread_specific.h>

namespace zbrs {

class Hasher {
public:
  explicit Hasher(GraphSet &Graphs);

  /// Fills in the hashes of \p Counts, from the graph of the function \p Id.
  /// Any thread may call this.
  void hash(FunctionId Id, YamlFunction &Counts);

private:
  class FunctionText;
  struct DataRange {
    LinkAddress Address;
    uint64_t Size;
  };

  const GraphSet &Graphs;
  const Binary &Program;
  tbb::enumerable_thread_specific<Decoder> Decoders;
  std::span<const Reference> Absolute;
  std::vector<DataRange> Data; ///< The data symbols, sorted.
};

} // namespace zbrs

#endif // ZBRS_LIB_FORMATS_BOLT_HASHER_H
