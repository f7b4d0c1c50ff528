//===- Preaggregate.cpp - From judged traces to pre-aggregated text -------===//

#include "Preaggregate.h"

namespace zbrs {

static LinkAddress linkAddressOf(const Binary &Program, Location Place) {
  if (!Place.isKnown())
    return {};
  return Program.function(Place.Function).Address + Place.Offset;
}

static PreaggregatedKey runOf(const Binary &Program, const Cfg &Graph,
                              const JudgedTrace &Judged) {
  auto [From, Start, End] = Judged.Placed;
  bool IsFromOutside = From.Function != Start.Function;
  // These records cannot say that a return began the run. Starting it at the
  // call has the same effect.
  if (Judged.Branch == BranchFate::Return &&
      (IsFromOutside || Program.partOf(Start.Function)) && Start.Offset) {
    auto Before = Graph.transfersIn(
        Graph.InstructionStarts.find_prev(Start.Offset), Start.Offset);
    if (!Before.empty() && isCall(Before.front().Kind)) {
      Start.Offset = Before.front().Offset;
      IsFromOutside = false;
    }
  }
  return {IsFromOutside ? PreaggregatedKey::Kind::RunFromOutside
                        : PreaggregatedKey::Kind::Run,
          {linkAddressOf(Program, Start), linkAddressOf(Program, End)}};
}

void addTraces(const Binary &Program,
               std::span<const std::unique_ptr<Cfg>> Graphs,
               std::span<const JudgedTrace> Traces, Preaggregated &Text) {
  for (const JudgedTrace &Judged : Traces) {
    const PlacedTrace &Placed = Judged.Placed;
    if (Judged.Branch == BranchFate::Written)
      Text.Records[{PreaggregatedKey::Kind::Branch,
                    {linkAddressOf(Program, Placed.From),
                     linkAddressOf(Program, Placed.To)}}] += Judged.Count;
    if (Judged.Run == RunFate::Explained &&
        !Graphs[Placed.To.Function]->empty())
      Text.Records[runOf(Program, *Graphs[Placed.To.Function], Judged)] +=
          {Judged.Count.Taken};
  }
}

void addSamples(const Binary &Program, const ProfileParts &Parts,
                Preaggregated &Text) {
  Text.Events.insert(Parts.Events.begin(), Parts.Events.end());
  for (const auto &[At, Count] : Parts.Samples)
    Text.Records[{PreaggregatedKey::Kind::Sample,
                  {linkAddressOf(Program, At)}}] += {Count};
}

} // namespace zbrs
