//===- Attribute.cpp - From counts by file offset to a profile ------------===//

#include "zbrs/Attribute/Attribute.h"
#include "Impute.h"
#include "Loads.h"
#include "TraceJudge.h"

#include <tbb/enumerable_thread_specific.h>
#include <tbb/parallel_for.h>

namespace zbrs {
namespace {

using CfgTable = std::vector<std::unique_ptr<Cfg>>;

std::vector<PlacedTrace> placeTraces(const Binary &Program,
                                     std::span<const CountedTrace> Traces) {
  std::vector<PlacedTrace> Placed(Traces.size());
  tbb::parallel_for(size_t(0), Traces.size(), [&](size_t Index) {
    const Trace &Key = Traces[Index].Key;
    Placed[Index] = {Program.place(Key.From), Program.place(Key.To),
                     Program.place(Key.RunEnd)};
  });
  return Placed;
}

CfgTable buildSampledCfgs(const Binary &Program,
                          std::span<const PlacedTrace> Traces) {
  CfgTable Graphs(Program.functions().size());
  std::vector<std::vector<FunctionId>> Families;
  for (const PlacedTrace &Placed : Traces)
    for (Location End : {Placed.From, Placed.To})
      if (End.isKnown() && !Graphs[End.Function])
        for (FunctionId Id :
             Families.emplace_back(Program.familyOf(End.Function)))
          Graphs[Id] = std::make_unique<Cfg>();

  tbb::enumerable_thread_specific<Decoder> Decoders(
      Program.file().architecture());
  tbb::parallel_for(size_t(0), Families.size(), [&](size_t Index) {
    const std::vector<FunctionId> &Family = Families[Index];
    std::vector<Cfg> Built = buildCfgs(Program, Decoders.local(), Family);
    for (size_t Member = 0; Member < Family.size(); ++Member)
      *Graphs[Family[Member]] = std::move(Built[Member]);
  });
  return Graphs;
}

std::vector<BranchRecord> judgeTraces(const Binary &Program,
                                      std::span<const CountedTrace> Traces,
                                      AttributionStats &Stats) {
  std::vector<PlacedTrace> Placed = placeTraces(Program, Traces);
  CfgTable Graphs = buildSampledCfgs(Program, Placed);
  tbb::enumerable_thread_specific<TraceJudge> Judges(std::cref(Program),
                                                     std::span(Graphs));
  tbb::parallel_for(size_t(0), Placed.size(), [&](size_t Index) {
    Judges.local().add(Traces[Index], Placed[Index]);
  });

  std::vector<BranchRecord> Records;
  for (TraceJudge &Judge : Judges) {
    Stats += Judge.Stats;
    llvm::append_range(Records, std::exchange(Judge.Records, {}));
  }
  return Records;
}

/// Replaces the FunctionIds in \p Parts with indices of names.
void nameFunctions(const Binary &Program, ProfileParts &Parts) {
  std::vector<uint32_t> NameIndex(Program.functions().size(),
                                  Location::NoFunction);
  Parts.forEachLocation([&](Location &Place) {
    uint32_t &Index = NameIndex[Place.Function];
    if (Index == Location::NoFunction) {
      Index = Parts.Names.size();
      Parts.Names.push_back(Program.function(Place.Function).name());
    }
    Place.Function = Index;
  });
}

} // namespace

Expected<Attribution> attribute(const Binary &Program,
                                const ObjectCounts &Counts,
                                const AttributeOptions &Options) {
  Attribution Sum;
  ProfileParts Parts{.Events = Options.Events};
  Parts.Branches =
      Options.ImputeRuns
          ? judgeTraces(Program, imputeRuns(Counts.Traces), Sum.Stats)
          : judgeTraces(Program, Counts.Traces, Sum.Stats);
  for (const auto &[Key, Count] : Counts.PlainSamples) {
    Location At = Program.place(Key.Offset);
    if (At.isKnown())
      Parts.Samples.push_back({At, Count});
    else
      Sum.Stats.addStraySamples(Count);
  }
  nameFunctions(Program, Parts);
  Sum.Functions = Parts.Names.size();
  if (Error Err = addLoads(Program, Counts.Loads, Parts))
    return Err;
  Sum.Result = Profile(std::move(Parts));
  return Sum;
}

} // namespace zbrs
