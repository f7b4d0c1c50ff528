//===- BranchCounter.h - From edges to counts of branch instructions ------===//

#ifndef ZBRS_LIB_REPORT_BRANCHCOUNTER_H
#define ZBRS_LIB_REPORT_BRANCHCOUNTER_H

#include "zbrs/Flow/FlowProfile.h"

namespace zbrs {

class BranchCounter {
public:
  struct Tally {
    uint64_t Executions = 0;
    uint64_t Taken = 0;
    uint64_t Mispredicted = 0;
  };

  /// \p Edges are those of FlowProfile::listBlockEdges().
  BranchCounter(const FlowProfile &Profile, std::span<const EdgeCount> Edges);

  /// One for each of Cfg::Transfers, or none if no branch has counts.
  std::span<const Tally> of(FunctionId Id) const { return Tallies[Id]; }

  /// Calls \p Visit(FunctionId, Transfer, Tally) for each branch that ran.
  void forEach(auto Visit) const {
    for (FunctionId Id = 0; Id < Tallies.size(); ++Id)
      for (size_t Index = 0; Index < Tallies[Id].size(); ++Index)
        if (Tallies[Id][Index].Executions)
          Visit(Id, Profile.graphOf(Id).Transfers[Index], Tallies[Id][Index]);
  }

  /// Returns nothing for a branch with no choice, and if the profile cannot
  /// tell.
  std::optional<double> takenRatio(const Transfer &Branch,
                                   const Tally &Sum) const {
    if (Branch.Kind != TransferKind::Conditional || !SeesNotTaken ||
        !Sum.Executions)
      return std::nullopt;
    return double(Sum.Taken) / double(Sum.Executions);
  }

private:
  void add(const EdgeCount &Edge);
  void count(const EdgeCount &Edge, const Transfer &Source, bool IsTaken,
             bool IsBlamed);

  const FlowProfile &Profile;
  std::vector<std::vector<Tally>> Tallies;
  /// Stacks of one entry prove no run, so every branch would seem taken.
  bool SeesNotTaken;
};

} // namespace zbrs

#endif // ZBRS_LIB_REPORT_BRANCHCOUNTER_H
