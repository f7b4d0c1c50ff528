//===- BinarySummary.h - What is said of one binary's profile -------------===//

#ifndef ZBRS_TOOLS_ZBRS_CONVERT_BINARYSUMMARY_H
#define ZBRS_TOOLS_ZBRS_CONVERT_BINARYSUMMARY_H

#include "zbrs/Formats/OutputFormat.h"
#include "zbrs/Input/BinaryProfile.h"
#include "zbrs/Pgo/CompilerFormat.h"

namespace zbrs {

struct ProfileOutput {
  const OutputFormat *Format; ///< Null for counts, and for a compiler.
  std::string Path;
  const CompilerFormat *ForCompiler = nullptr;
  size_t Functions = 0; ///< How many it has, once it is written.

  StringRef extension() const {
    return Format ? Format->Extension : ForCompiler->Extension;
  }
};

struct BinarySummary {
  std::string Path;
  std::vector<ProfileOutput> Outputs;
  uint64_t EntriesInside = 0; ///< See BinaryProfile.
  /// The loads of the binary's own data.
  uint64_t LoadsInside = 0;
  /// Without them llvm-bolt can move blocks, but not functions.
  bool HasRelocations = false;
  /// BOLT wrote the file, so fdata and YAML describe the one that it read.
  bool IsOptimised = false;
  bool IsStripped = false;
  /// What was left out, as a plural phrase, and how much of it.
  std::vector<std::pair<StringRef, uint64_t>> Dropped;
};

/// \p Inputs names the files that \p Sampled was read from.
BinarySummary summarize(const BinaryProfile &Profile,
                        std::vector<ProfileOutput> Outputs,
                        const CountSet &Sampled, StringRef Inputs,
                        std::vector<Diagnostic> &Warnings);

} // namespace zbrs

#endif // ZBRS_TOOLS_ZBRS_CONVERT_BINARYSUMMARY_H
