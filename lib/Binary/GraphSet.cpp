//===- GraphSet.cpp - The graphs of a binary's functions ------------------===//

#include "zbrs/Binary/GraphSet.h"

#include "OutsideReferences.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/Statistic.h"

#include <tbb/enumerable_thread_specific.h>
#include <tbb/parallel_for_each.h>

namespace zbrs {

#define DEBUG_TYPE "binary"
// NOLINTNEXTLINE(bugprone-throwing-static-initialization): it is constexpr.
ALWAYS_ENABLED_STATISTIC(NumGraphSets, "sets of graphs made");
#undef DEBUG_TYPE

GraphSet::GraphSet(const Binary &Program)
    : Program(Program), Graphs(Program.functions().size()) {
  ++NumGraphSets;
}

std::span<const Reference> GraphSet::absoluteOperands() {
  if (!Absolute)
    Absolute = readAbsoluteOperands(Program.file());
  return *Absolute;
}

void GraphSet::buildMissing(std::span<const FunctionId> Wanted,
                            bool ScansCode) {
  std::vector<std::vector<FunctionId>> Groups;
  for (FunctionId Id : Wanted)
    if (!Graphs[Id])
      for (FunctionId Fragment : Groups.emplace_back(Program.fragmentsOf(Id)))
        Graphs[Fragment] = std::make_unique<Cfg>();
  if (Groups.empty())
    return;

  std::optional<OutsideReferences> Outside;
  if (ScansCode) {
    llvm::BitVector IsSampled(Graphs.size());
    for (auto [Id, Graph] : llvm::enumerate(Graphs))
      IsSampled[Id] = bool(Graph);
    Outside.emplace(Program, Groups, std::move(IsSampled), absoluteOperands());
  }
  tbb::enumerable_thread_specific<Decoder> Decoders(
      Program.file().architecture());
  tbb::parallel_for_each(Groups, [&](const std::vector<FunctionId> &Fragments) {
    std::vector<Cfg> Built = buildCfgs(Program, Decoders.local(), Fragments,
                                       Outside ? &*Outside : nullptr);
    for (auto [Id, Graph] : llvm::zip_equal(Fragments, Built))
      *Graphs[Id] = std::move(Graph);
  });
}

void GraphSet::build(std::span<const FunctionId> Wanted) {
  buildMissing(Wanted, /*ScansCode=*/true);
}

void GraphSet::buildWithNeighbours(std::span<const FunctionId> Wanted) {
  build(Wanted);
  llvm::DenseSet<FunctionId> Seen;
  for (std::vector Round(Wanted.begin(), Wanted.end()); !Round.empty();) {
    for (FunctionId Id : std::exchange(Round, {}))
      for (FunctionId Neighbour : Graphs[Id]->TableNeighbours)
        if (Seen.insert(Neighbour).second)
          Round.push_back(Neighbour);
    // These have no counts, so another scan could not change the layout.
    buildMissing(Round, /*ScansCode=*/false);
  }
}

Expected<LoadedBinary> LoadedBinary::open(StringRef Path) {
  LoadedBinary Opened;
  if (Error Err = ElfFile::open(Path).moveInto(Opened.File))
    return Err;
  return Opened;
}

Error LoadedBinary::load(bool AllowStripped) {
  if (Program)
    return Error::success();
  if (Error Err = Binary::load(*File, AllowStripped).moveInto(Program))
    return Err;
  Graphs = std::make_unique<GraphSet>(*Program);
  // Callers load while they read their input, so here it delays nothing.
  Graphs->absoluteOperands();
  return Error::success();
}

} // namespace zbrs
