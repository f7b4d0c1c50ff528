//===- BinarySearch.h - Find the sampled files on this machine ------------===//

#ifndef ZBRS_LIB_DRIVER_BINARYSEARCH_H
#define ZBRS_LIB_DRIVER_BINARYSEARCH_H

#include "zbrs/Driver/Convert.h"

namespace zbrs {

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

#endif // ZBRS_LIB_DRIVER_BINARYSEARCH_H
