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
// The names are LLVM's, so the hashes suit the BOLT of the LLVM that is linked.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_ATTRIBUTE_HASHER_H
#define ZBRS_LIB_ATTRIBUTE_HASHER_H

#include "JumpTables.h"
#include "zbrs/Attribute/Cfg.h"
#include "zbrs/Elf/References.h"

namespace zbrs {

class Hasher {
public:
  /// \p Absolute comes from readAbsoluteOperands(), and must outlive the
  /// result.
  static Expected<std::unique_ptr<Hasher>>
  create(const Binary &Program, std::span<const Reference> Absolute);

  /// Fills in the hashes of \p Graph. \p Code must be decoded in full, and its
  /// full forms are changed. Any thread may call this.
  void hash(Listing &Code, const JumpTables &Tables, const Decoder &Decode,
            Cfg &Graph) const;

private:
  class FunctionText;
  struct DataRange {
    LinkAddress Address;
    uint64_t Size;
  };

  Hasher(const Binary &Program, std::span<const Reference> Absolute)
      : Program(Program), Absolute(Absolute) {}

  const Binary &Program;
  std::span<const Reference> Absolute;
  std::vector<DataRange> Data; ///< The data symbols, sorted.
};

} // namespace zbrs

#endif // ZBRS_LIB_ATTRIBUTE_HASHER_H
