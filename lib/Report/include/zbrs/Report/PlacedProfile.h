//===- PlacedProfile.h - A profile laid over the code ---------------------===//
//
// fdata names offsets and YAML names blocks, and writers disagree on which
// offset stands for the end of a block. Placing brings them all to one form, in
// which functions are those of a Binary.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_REPORT_PLACEDPROFILE_H
#define ZBRS_REPORT_PLACEDPROFILE_H

#include "zbrs/Attribute/Cfg.h"
#include "zbrs/Profile/BlockProfile.h"

#include <map>

namespace zbrs {

/// Decodes each function when it is first asked for.
class GraphCache {
public:
  explicit GraphCache(const Binary &Program)
      : Program(Program), Decode(Program.file().architecture()) {}

  const Binary &program() const { return Program; }
  /// Empty if the function has no graph, or BOLT has rewritten it: offsets in a
  /// profile are then those of the original.
  const Cfg &graphOf(FunctionId Id);

private:
  const Binary &Program;
  Decoder Decode;
  std::map<FunctionId, Cfg> Graphs;
};

struct PlacedProfile {
  /// Locations name their functions by FunctionId. The source of an edge within
  /// a function is the last instruction of its block.
  std::vector<BranchRecord> Branches;
  std::vector<SampleRecord> Samples;
  /// The counts that were kept, and those that the code cannot explain.
  uint64_t Fitting = 0;
  uint64_t Unfitting = 0;
};

PlacedProfile placeProfile(const Profile &Source, GraphCache &Graphs);
PlacedProfile placeProfile(const BlockProfile &Source, GraphCache &Graphs);

/// Gives the functions their names back.
Profile nameProfile(PlacedProfile Placed, const Binary &Program);

/// Needs no binary: the index of a block stands for its offset.
Profile flattenByIndex(const BlockProfile &Source);

} // namespace zbrs

#endif // ZBRS_REPORT_PLACEDPROFILE_H
