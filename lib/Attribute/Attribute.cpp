//===- Attribute.cpp - From counts by file offset to a profile ------------===//

#include "zbrs/Attribute/Attribute.h"
#include "BlockCounter.h"
#include "Hasher.h"
#include "Impute.h"
#include "Loads.h"
#include "OriginalBlocks.h"
#include "OutsideReferences.h"
#include "Preaggregate.h"
#include "TraceJudge.h"
#include "Translate.h"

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

/// Only hashes need the graphs of functions that have just plain samples, or
/// are just table neighbours.
Expected<CfgTable> buildSampledCfgs(const Binary &Program,
                                    std::span<const PlacedTrace> Traces,
                                    std::span<const SampleRecord> Samples,
                                    bool WantsHashes) {
  CfgTable Graphs(Program.functions().size());
  std::vector<std::vector<FunctionId>> Families;
  auto Want = [&](Location Place) {
    if (Place.isKnown() && !Graphs[Place.Function])
      for (FunctionId Id :
           Families.emplace_back(Program.familyOf(Place.Function)))
        Graphs[Id] = std::make_unique<Cfg>();
  };
  for (const PlacedTrace &Placed : Traces) {
    Want(Placed.From);
    Want(Placed.To);
  }
  if (WantsHashes)
    for (const SampleRecord &Sample : Samples)
      Want(Sample.At);
  if (Families.empty())
    return Graphs;

  std::vector<Reference> Absolute = readAbsoluteOperands(Program.file());
  OutsideReferences Outside(Program, Families, Absolute);
  std::unique_ptr<Hasher> Hashes;
  if (WantsHashes)
    if (Error Err = Hasher::create(Program, Absolute).moveInto(Hashes))
      return Err;
  tbb::enumerable_thread_specific<Decoder> Decoders(
      Program.file().architecture());
  while (!Families.empty()) {
    auto Round = std::exchange(Families, {});
    tbb::parallel_for(size_t(0), Round.size(), [&](size_t Index) {
      const std::vector<FunctionId> &Family = Round[Index];
      std::vector<Cfg> Built =
          buildCfgs(Program, Decoders.local(), Family, &Outside, Hashes.get());
      for (size_t Member = 0; Member < Family.size(); ++Member)
        *Graphs[Family[Member]] = std::move(Built[Member]);
    });
    if (WantsHashes)
      for (const std::vector<FunctionId> &Family : Round)
        for (FunctionId Member : Family)
          for (FunctionId Neighbour : Graphs[Member]->TableNeighbours)
            Want({Neighbour});
  }
  return Graphs;
}

struct JudgedRecords {
  std::vector<BranchRecord> Branches;
  std::vector<BranchRecord> Crossings;
};

JudgedRecords judgeTraces(const Binary &Program, const CfgTable &Graphs,
                          std::span<const CountedTrace> Traces,
                          std::span<const PlacedTrace> Placed,
                          bool Preaggregates, Attribution &Sum) {
  tbb::enumerable_thread_specific<TraceJudge> Judges(
      std::cref(Program), std::span(Graphs), Preaggregates);
  tbb::parallel_for(size_t(0), Placed.size(), [&](size_t Index) {
    Judges.local().add(Traces[Index], Placed[Index]);
  });

  JudgedRecords Records;
  size_t Total = 0;
  for (const TraceJudge &Judge : Judges)
    Total += Judge.Records.size();
  Records.Branches.reserve(Total);
  for (TraceJudge &Judge : Judges) {
    Sum.Stats += Judge.Stats;
    addTraces(Program, Graphs, Judge.Traces, Sum.Text);
    llvm::append_range(Records.Branches, std::exchange(Judge.Records, {}));
    llvm::append_range(Records.Crossings, std::exchange(Judge.Crossings, {}));
  }
  return Records;
}

/// Does all that needs graphs. \p Parts must hold the plain samples already.
Error addBranches(const Binary &Program, std::span<const CountedTrace> Traces,
                  const AttributeOptions &Options, ProfileParts &Parts,
                  Attribution &Sum) {
  std::vector<PlacedTrace> Placed = placeTraces(Program, Traces);
  Expected<CfgTable> Graphs =
      buildSampledCfgs(Program, Placed, Parts.Samples, Options.WantsBlocks);
  if (!Graphs)
    return Graphs.takeError();
  auto [Branches, Crossings] =
      judgeTraces(Program, *Graphs, Traces, Placed, Options.Preaggregates, Sum);
  Parts.Branches = std::move(Branches);
  if (Program.isOptimised())
    keepOriginalEdges(Program, *Graphs, Parts.Branches, Sum.Stats);
  if (Options.WantsBlocks)
    Sum.Blocks =
        Program.isOptimised()
            ? countOriginalBlocks(Program, std::move(*Graphs), Parts, Crossings)
            : countBlocks(Program, *Graphs, Parts);
  if (Options.Preaggregates && !Parts.Samples.empty())
    addSamples(Program, Parts, Sum.Text);
  if (Program.isOptimised())
    translate(Program, Parts, Crossings);
  return Error::success();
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
  for (const auto &[Key, Count] : Counts.PlainSamples) {
    Location At = Program.place(Key.Offset);
    if (At.isKnown())
      Parts.Samples.push_back({At, Count});
    else
      Sum.Stats.addStraySamples(Count);
  }
  if (Error Err =
          Options.ImputeRuns
              ? addBranches(Program, imputeRuns(Counts.Traces), Options, Parts,
                            Sum)
              : addBranches(Program, Counts.Traces, Options, Parts, Sum))
    return Err;
  nameFunctions(Program, Parts);
  Sum.Functions = Parts.Names.size();
  if (Error Err = addLoads(Program, Counts.Loads, Parts))
    return Err;
  Sum.Result = Profile(std::move(Parts));
  return Sum;
}

} // namespace zbrs
