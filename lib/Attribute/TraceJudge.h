//===- TraceJudge.h - Holding one trace against the code ------------------===//

#ifndef ZBRS_LIB_ATTRIBUTE_TRACEJUDGE_H
#define ZBRS_LIB_ATTRIBUTE_TRACEJUDGE_H

#include "zbrs/Attribute/AttributionStats.h"
#include "zbrs/Attribute/Cfg.h"
#include "zbrs/Counts/Trace.h"
#include "zbrs/Profile/Profile.h"

namespace zbrs {

/// A trace's addresses as offsets in functions, which FunctionIds name.
struct PlacedTrace {
  Location From;
  Location To;
  Location RunEnd;
};

struct JudgedTrace {
  PlacedTrace Placed;
  TraceCount Count;
  BranchFate Branch;
  RunFate Run;
};

/// Turns traces into records. Each thread needs its own.
class TraceJudge {
public:
  /// \p Graphs is indexed by FunctionId, and must cover every trace's branch.
  TraceJudge(const Binary &Program,
             std::span<const std::unique_ptr<Cfg>> Graphs, bool KeepsTraces)
      : Program(Program), Graphs(Graphs), KeepsTraces(KeepsTraces) {}

  void add(const CountedTrace &Counted, const PlacedTrace &Placed);

  std::vector<BranchRecord> Records;
  /// The fall-throughs of optimised functions; see addBlockCrossings().
  std::vector<BranchRecord> Crossings;
  AttributionStats Stats;
  std::vector<JudgedTrace> Traces; ///< Only if KeepsTraces.

private:
  bool isInPadding(Location Place) const;
  std::optional<Transfer> transferAt(Location Source) const;
  BranchFate judgeBranch(const Trace &Key, const PlacedTrace &Placed) const;
  RunFate judgeRun(const Trace &Key, const PlacedTrace &Placed) const;
  bool isLoop(const PlacedTrace &Placed) const;
  Location skipFusedCompare(Location Source) const;
  Location nextTransfer(Location Start) const;
  void addNotTaken(Location Source, TraceCount Count);
  void addRun(const CountedTrace &Counted, PlacedTrace Placed);
  void addTaken(const CountedTrace &Counted, const PlacedTrace &Placed);
  void addFallThroughs(const PlacedTrace &Placed, bool AfterReturn,
                       uint64_t Count);

  const Binary &Program;
  std::span<const std::unique_ptr<Cfg>> Graphs;
  bool KeepsTraces;
  Decoder Decode{Program.file().architecture()};
};

} // namespace zbrs

#endif // ZBRS_LIB_ATTRIBUTE_TRACEJUDGE_H
