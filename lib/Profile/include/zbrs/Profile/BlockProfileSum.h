//===- BlockProfileSum.h - Add up YAML profiles ---------------------------===//
//
// A function's id means something only in its own file, and tools number one
// build differently. So functions and callees are matched by name, and the sum
// numbers them afresh, in the order of their names.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_PROFILE_BLOCKPROFILESUM_H
#define ZBRS_PROFILE_BLOCKPROFILESUM_H

#include "zbrs/Profile/BlockProfile.h"
#include "zbrs/Support/LineReader.h"

#include "llvm/ADT/StringMap.h"

#include <map>
#include <set>

namespace zbrs {

class BlockProfileSum {
public:
  /// Adds \p Weight times \p Term, which readYamlTerm() has read from \p Path.
  /// A term of another build is an error that names both files, and spoils the
  /// sum. \p Path must outlive the sum.
  Error add(const BlockProfile &Term, uint64_t Weight, StringRef Path);

  BlockProfile take() &&;

private:
  struct BlockSum {
    BlockCounts Counts{}; ///< Its calls and successors are in order.
    StringRef HashSource;
  };

  struct FunctionSum {
    FunctionCounts Counts{}; ///< All but the blocks.
    std::map<uint32_t, BlockSum> Blocks;
    StringRef GraphSource;
  };

  Error addHeader(const BlockProfile &Term, StringRef Path);
  static Error matchGraph(FunctionSum &Sum, const FunctionCounts &Term,
                          StringRef Path);

  BlockProfile Header;
  StringRef FirstSource, BuildIdSource;
  std::set<std::string> Events;
  /// Until take(), ids count from 1 in the order of arrival.
  llvm::StringMap<FunctionSum> Functions;
};

/// As readYaml(), but two functions with one id are an error.
Expected<BlockProfile> readYamlTerm(LineReader &Lines);

} // namespace zbrs

#endif // ZBRS_PROFILE_BLOCKPROFILESUM_H
