//===- YamlSum.h - Add up YAML profiles -----------------------------------===//
//
// A function's id means something only in its own file, and tools number one
// build differently. So functions and callees are matched by name, and the sum
// numbers them afresh, in the order of their names.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_FORMATS_BOLT_YAMLSUM_H
#define ZBRS_FORMATS_BOLT_YAMLSUM_H

#include "zbrs/Formats/Bolt/YamlProfile.h"
#include "zbrs/Support/LineReader.h"

#include "llvm/ADT/StringMap.h"

#include <set>

namespace zbrs {

class YamlSum {
public:
  /// Adds \p Weight times \p Addend, which readYaml() has read from \p
  /// Path. A term of another build is an error that names both files, and
  /// spoils the sum. \p Path must outlive the sum. \p Addend is spoilt.
  Error add(YamlProfile &Addend, uint64_t Weight, StringRef Path);

  YamlProfile take() &&;

private:
  struct BlockSum {
    YamlBlock Counts{}; ///< Its calls and successors are in order.
    StringRef HashSource;
  };

  struct FunctionSum {
    YamlFunction Counts{}; ///< All but the blocks.
    std::vector<BlockSum> Blocks;
    StringRef GraphSource;
  };

  Error addHeader(const YamlProfile &Addend, StringRef Path);
  static Error matchGraph(FunctionSum &Sum, const YamlFunction &Addend,
                          StringRef Path);
  static Error addBlocks(FunctionSum &Sum, const YamlFunction &Addend,
                         uint64_t Weight, StringRef Path);

  YamlProfile Header;
  StringRef FirstSource, BuildIdSource;
  std::set<std::string> Events;
  /// Until take(), ids count from 1 in the order of arrival.
  llvm::StringMap<FunctionSum> Functions;
};

} // namespace zbrs

#endif // ZBRS_FORMATS_BOLT_YAMLSUM_H
