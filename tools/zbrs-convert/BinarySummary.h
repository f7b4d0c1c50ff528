//===- BinarySummary.h - What is said of one binary's profile -------------===//

#ifndef ZBRS_TOOLS_ZBRS_CONVERT_BINARYSUMMARY_H
#define ZBRS_TOOLS_ZBRS_CONVERT_BINARYSUMMARY_H

#include "zbrs/Formats/OutputFormat.h"
#include "zbrs/Input/LoadProfile.h"

namespace zbrs {

struct ProfileOutput {
  const OutputFormat *Format; ///< Null for counts.
  std::string Path;
  size_t Functions = 0; ///< How many it has, once it is written.

  std::vector<std::string> listFiles() const {
    return Format ? Format->listFiles(Path) : std::vector{Path};
  }
};

struct BinarySummary {
  std::string Path;
  std::vector<ProfileOutput> Outputs;
  Verdict Quality;
  bool HasIpSamples = false;
  /// The loads of the binary's own data.
  uint64_t LoadsInside = 0;
  /// Without them llvm-bolt can move blocks, but not functions.
  bool HasRelocations = false;
  /// BOLT wrote the file, so fdata and YAML describe the one that it read.
  bool IsOptimised = false;
  bool IsUnstripped = false; ///< See ElfFile::isUnstripped().
  bool IsStripped = false;
  bool IsOfKernel = false;
};

BinarySummary summarize(const FlowProfile &Flow,
                        std::vector<ProfileOutput> Outputs,
                        const ProfileInputs &Inputs,
                        std::vector<Diagnostic> &Warnings);

} // namespace zbrs

#endif // ZBRS_TOOLS_ZBRS_CONVERT_BINARYSUMMARY_H
