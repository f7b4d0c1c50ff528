//===- Attribute.cpp - From counts by file offset to a profile ------------===//

#include "zbrs/Attribute/Attribute.h"
#include "TraceJudge.h"

#include <tbb/enumerable_thread_specific.h>
#include <tbb/parallel_for.h>

namespace zbrs {
namespace {

using CfgTable = std::vector<std::unique_ptr<Cfg>>;

Location place(const Binary &Program, FileOffset Offset) {
  auto Address = Program.file().codeAddress(Offset);
  auto Id = Address ? Program.functionAt(*Address) : std::nullopt;
  if (!Id)
    return {};
  return {*Id, uint32_t(*Address - Program.function(*Id).Address)};
}

std::vector<PlacedTrace> placeTraces(const Binary &Program,
                                     std::span<const CountedTrace> Traces) {
  std::vector<PlacedTrace> Placed(Traces.size());
  tbb::parallel_for(size_t(0), Traces.size(), [&](size_t Index) {
    const Trace &Key = Traces[Index].Key;
    Placed[Index] = {place(Program, Key.From), place(Program, Key.To),
                     place(Program, Key.RunEnd)};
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

  tbb::enumerable_thread_specific<Decoder> Decoders;
  tbb::parallel_for(size_t(0), Families.size(), [&](size_t Index) {
    const std::vector<FunctionId> &Family = Families[Index];
    std::vector<Cfg> Built = buildCfgs(Program, Decoders.local(), Family);
    for (size_t Member = 0; Member < Family.size(); ++Member)
      *Graphs[Family[Member]] = std::move(Built[Member]);
  });
  return Graphs;
}

/// Replaces the FunctionIds in \p Records with names.
Profile nameFunctions(const Binary &Program,
                      std::vector<BranchRecord> Records) {
  std::vector<std::string> Names;
  std::vector<uint32_t> NameIndex(Program.functions().size(),
                                  Location::NoFunction);
  for (BranchRecord &Record : Records)
    for (Location *End : {&Record.From, &Record.To}) {
      if (!End->isKnown())
        continue;
      uint32_t &Index = NameIndex[End->Function];
      if (Index == Location::NoFunction) {
        Index = Names.size();
        Names.push_back(Program.function(End->Function).name());
      }
      End->Function = Index;
    }
  return {std::move(Names), std::move(Records)};
}

} // namespace

Expected<Attribution> attribute(const Binary &Program,
                                const ObjectCounts &Counts) {
  std::vector<PlacedTrace> Placed = placeTraces(Program, Counts.Traces);
  CfgTable Graphs = buildSampledCfgs(Program, Placed);

  tbb::enumerable_thread_specific<TraceJudge> Judges(std::cref(Program),
                                                     std::span(Graphs));
  tbb::parallel_for(size_t(0), Placed.size(), [&](size_t Index) {
    Judges.local().add(Counts.Traces[Index], Placed[Index]);
  });

  Attribution Sum;
  std::vector<BranchRecord> Records;
  for (TraceJudge &Judge : Judges) {
    Sum.Stats += Judge.Stats;
    llvm::append_range(Records, std::exchange(Judge.Records, {}));
  }
  Sum.Result = nameFunctions(Program, std::move(Records));
  Sum.Functions = Sum.Result.names().size();
  return Sum;
}

} // namespace zbrs
