//===- Conversion.h - Between flow and BOLT's profiles --------------------===//

#ifndef ZBRS_FORMATS_BOLT_CONVERSION_H
#define ZBRS_FORMATS_BOLT_CONVERSION_H

#include "zbrs/Flow/FlowProfile.h"
#include "zbrs/Formats/Bolt/ProfileFile.h"

#include "llvm/ADT/StringMap.h"

namespace zbrs {

/// Returns the profile of a file that BOLT wrote with the offsets of the file
/// that BOLT read. It has no returns or runs.
FlowProfile toOriginal(const FlowProfile &Optimised);

FdataProfile toFdata(const FlowProfile &Profile);

Expected<YamlProfile> toYaml(const FlowProfile &Profile);

/// Builds the graphs of \p Ids, and returns each function with the hashes of
/// all its blocks and no counts.
Expected<std::vector<YamlFunction>>
hashFunctions(GraphSet &Graphs, std::span<const FunctionId> Ids);

/// Needs no binary: the index of a block stands for its offset.
FdataProfile flattenByIndex(const YamlProfile &Source);

struct PlacedProfile {
  FlowProfile Flow;
  /// The counts that were kept, and those that the code cannot explain.
  uint64_t Fitting = 0;
  uint64_t Unfitting = 0;

  /// Whether it can be of this very build.
  bool fits() const { return Unfitting <= Fitting / 20; }
};

Expected<PlacedProfile> toFlow(const AnyProfile &Source, GraphSet &Graphs);

/// Returns \p Source with the edges of PathCompletion.h, in their units;
/// nothing if there are none to add.
Expected<std::optional<FdataProfile>> completePaths(const FdataProfile &Source,
                                                    GraphSet &Graphs);

/// Finds a function by any name that a profile may have for it.
class FunctionFinder {
public:
  static Expected<FunctionFinder> create(const Binary &Program);

  /// Returns NoFunction if there is none, or several.
  FunctionId find(StringRef Name) const;

private:
  llvm::StringMap<FunctionId> ByName;
  llvm::StringMap<FunctionId> ByStem;
};

} // namespace zbrs

#endif // ZBRS_FORMATS_BOLT_CONVERSION_H
