//===- ToPreaggregated.cpp - From a flow profile to text by address -------===//
//
// Only B, F and f records are made of branches, since BOLT 16 and 19 know no
// others (DataAggregator::parseAggregatedLBREntry). IP samples need S records,
// which only BOLT 22 reads.
//
//===----------------------------------------------------------------------===//

#include "zbrs/Formats/Bolt/Conversion.h"
#include "zbrs/Formats/Bolt/Preaggregated.h"

namespace zbrs {

using RecordKind = PreaggregatedKey::Kind;

/// These records cannot say that a return began the run. Starting it at the
/// call has the same effect.
static PreaggregatedKey keyOf(const FlowProfile &Profile, RunCount Run) {
  const Binary &Program = Profile.program();
  CodeLocation &Start = Run.Start;
  if (Run.IsAfterReturn && Start.Offset &&
      (Run.IsFromOutside || Program.partOf(Start.Function))) {
    const Cfg &Graph = Profile.graphOf(Start.Function);
    auto Before = Graph.transfersIn(
        Graph.InstructionStarts.find_prev(Start.Offset), Start.Offset);
    if (!Before.empty() && isCall(Before.front().Kind)) {
      Start.Offset = Before.front().Offset;
      Run.IsFromOutside = false;
    }
  }
  return {
      Run.IsFromOutside ? RecordKind::RunFromOutside : RecordKind::Run,
      {Program.addressOf(Start), Program.addressOf({Start.Function, Run.End})}};
}

/// For a profile that has no runs, and may have fall-throughs among its
/// branches. A fall-through becomes a run across the end of its block.
static PreaggregatedKey keyOf(const FlowProfile &Profile,
                              const EdgeCount &Edge) {
  const Binary &Program = Profile.program();
  LinkAddress To = Program.addressOf(Edge.To);
  bool IsTaken = true;
  if (Edge.From.isKnown() && Edge.From.Function == Edge.To.Function)
    if (const Cfg &Graph = Profile.graphOf(Edge.From.Function);
        !Graph.empty()) {
      uint32_t Block = Graph.blockAt(Edge.From.Offset);
      IsTaken =
          !Graph.hasEdgeToNext(Block) || Graph.endOf(Block) != Edge.To.Offset;
    }
  return {IsTaken ? RecordKind::Branch : RecordKind::Run,
          {Program.addressOf(Edge.From), To}};
}

void writeAsPreaggregated(const FlowProfile &Profile, raw_ostream &OS) {
  const Binary &Program = Profile.program();
  Preaggregated Text;
  if (Profile.hasRuns())
    for (const auto &[From, To, Count, Mispredicted, InHalf] : Profile.Branches)
      Text.Records[{RecordKind::Branch,
                    {Program.addressOf(From), Program.addressOf(To)}}] +=
          {Count, Mispredicted};
  else
    for (const EdgeCount &Edge : Profile.edges())
      Text.Records[keyOf(Profile, Edge)] += {Edge.Count, Edge.Mispredicted};
  for (const RunCount &Run : Profile.Runs)
    Text.Records[keyOf(Profile, Run)] += {Run.Count};
  for (const auto &[At, Count, InHalf] : Profile.IpSamples)
    Text.Records[{RecordKind::Sample, {Program.addressOf(At)}}] += {Count};
  if (Profile.hasIpSamples())
    Text.Events.insert(Profile.Events.begin(), Profile.Events.end());
  writePreaggregated(Text, OS);
}

} // namespace zbrs
