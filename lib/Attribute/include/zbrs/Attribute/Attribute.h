//===- Attribute.h - From counts by file offset to a profile --------------===//
//
// Each trace gives a record for its branch, and one for each block boundary
// that its run crosses. Whatever the code cannot explain is left out, because a
// single such record makes llvm-bolt discard the function's whole profile.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_ATTRIBUTE_ATTRIBUTE_H
#define ZBRS_ATTRIBUTE_ATTRIBUTE_H

#include "zbrs/Attribute/AttributionStats.h"
#include "zbrs/Attribute/Binary.h"
#include "zbrs/Counts/ObjectCounts.h"
#include "zbrs/Preaggregated/Preaggregated.h"
#include "zbrs/Profile/BlockProfile.h"
#include "zbrs/Profile/Profile.h"

namespace zbrs {

struct AttributeOptions {
  /// Give an end to the run after each stack's newest branch; see Impute.h.
  bool ImputeRuns = false;
  /// The events that took the plain samples.
  std::vector<std::string> Events;
  /// Also make Attribution::Blocks, which YAML is written from.
  bool WantsBlocks = false;
  /// Fill Attribution::Text too.
  bool Preaggregates = false;
};

struct Attribution {
  Profile Result;
  BlockProfile Blocks;
  Preaggregated Text;
  AttributionStats Stats;
  size_t Functions = 0; ///< Those that a record names.
};

/// Decodes the sampled functions in parallel, in the caller's TBB arena. The
/// result does not depend on the number of threads.
Expected<Attribution> attribute(const Binary &Program,
                                const ObjectCounts &Counts,
                                const AttributeOptions &Options = {});

} // namespace zbrs

#endif // ZBRS_ATTRIBUTE_ATTRIBUTE_H
