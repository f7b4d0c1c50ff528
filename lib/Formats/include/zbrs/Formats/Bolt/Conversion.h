//===- Conversion.h - Between flow and BOLT's profiles --------------------===//

#ifndef ZBRS_FORMATS_BOLT_CONVERSION_H
#define ZBRS_FORMATS_BOLT_CONVERSION_H

#include "zbrs/Flow/FlowProfile.h"
#include "zbrs/Formats/Bolt/FdataProfile.h"
#include "zbrs/Formats/Bolt/YamlProfile.h"

#include <variant>

namespace zbrs {

using AnyProfile = std::variant<FdataProfile, YamlProfile>;

/// Returns the profile of a file that BOLT wrote with the offsets of the file
/// that BOLT read. It has no returns or runs.
FlowProfile toOriginal(const FlowProfile &Optimised);

/// If BOLT wrote the binary, \p AsRun must be translated, or have its Original.
FdataProfile toFdata(const FlowProfile &AsRun);

YamlProfile toYaml(const FlowProfile &Profile);

/// Builds the graphs of \p Ids, and returns each function with the hashes of
/// all its blocks and no counts.
std::vector<YamlFunction> hashFunctions(GraphSet &Graphs,
                                        std::span<const FunctionId> Ids);

/// Needs no binary: the index of a block stands for its offset.
FdataProfile flattenByIndex(const YamlProfile &Source);

struct PlacedProfile {
  FlowProfile Flow;
  /// The counts that are in Flow.
  uint64_t Placed = 0;
  /// Those that the code of their function cannot explain.
  uint64_t Stale = 0;
  /// Those of functions that the binary lacks.
  uint64_t Unknown = 0;

  /// So many counts can be wrong in a profile of this very code, as where an
  /// interrupt struck. Code that has moved misses nearly always.
  static constexpr double MaxStaleShare = 0.05;
};

/// Takes the offsets or the block numbers of \p Source as they are.
PlacedProfile toFlow(const AnyProfile &Source, GraphSet &Graphs);

// The writers of OutputFormat.cpp.
void writeAsFdata(const FlowProfile &Profile, raw_ostream &OS);
void writeAsYaml(const FlowProfile &Profile, raw_ostream &OS);
void writeAsPreaggregated(const FlowProfile &Profile, raw_ostream &OS);

} // namespace zbrs

#endif // ZBRS_FORMATS_BOLT_CONVERSION_H
