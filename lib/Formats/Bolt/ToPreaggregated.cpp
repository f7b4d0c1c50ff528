//===- ToPreaggregated.cpp - From a flow profile to text by address -------===//
//
// Only B, F and f records are made of branches, since BOLT 16 and 19 know no
// others (DataAggregator::parseAggregatedLBREntry). IP samples need S records,
// which only BOLT 22 reads.
//
//===----------------------------------------------------------------------===//

#include "zbrs/Formats/Bolt/Preaggregated.h"
#include "zbrs/Formats/OutputFormat.h"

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

Error writeAsPreaggregated(const FlowProfile &Profile, raw_ostream &OS) {
  const Binary &Program = Profile.program();
  Preaggregated Text;
  for (const auto &[From, To, Count, Mispredicted] : Profile.Branches)
    Text.Records[{RecordKind::Branch,
                  {Program.addressOf(From), Program.addressOf(To)}}] +=
        {Count, Mispredicted};
  for (const RunCount &Run : Profile.Runs)
    Text.Records[keyOf(Profile, Run)] += {Run.Count};
  for (const auto &[At, Count] : Profile.IpSamples)
    Text.Records[{RecordKind::Sample, {Program.addressOf(At)}}] += {Count};
  if (Profile.hasIpSamples())
    Text.Events.insert(Profile.Events.begin(), Profile.Events.end());
  writePreaggregated(Text, OS);
  return Error::success();
}

} // namespace zbrs
