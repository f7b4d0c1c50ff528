//===- BinarySearch.h - Find the sampled files on this machine ------------===//

#ifndef ZBRS_INPUT_BINARYSEARCH_H
#define ZBRS_INPUT_BINARYSEARCH_H

#include "zbrs/Counts/CountSet.h"
#include "zbrs/Support/LLVM.h"

namespace zbrs {

/// Where to look for the sampled files.
struct SearchOptions {
  /// Stands for the root directory of the machine that recorded.
  std::string Root = "/";
  /// Each has a .build-id directory, or is one.
  std::vector<std::string> BuildIdDirectories;
};

struct SampledFile {
  BuildId Id;
  std::string RecordedPath;
  uint64_t Arrivals = 0;
};

/// Lists each file once, the most sampled first.
std::vector<SampledFile> listSampledFiles(const CountSet &Sampled);

/// The files here that may be \p File, the likeliest to have symbols first.
std::vector<std::string> findCandidates(const SampledFile &File,
                                        const SearchOptions &Options);

} // namespace zbrs

#endif // ZBRS_INPUT_BINARYSEARCH_H
