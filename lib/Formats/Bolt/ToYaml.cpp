//===- ToYaml.cpp - From a flow profile to YAML ---------------------------===//

#include "BlockCounter.h"
#include "Hasher.h"
#include "OriginalBlocks.h"

#include "zbrs/Formats/Bolt/Conversion.h"

#include <tbb/parallel_for.h>

namespace zbrs {

YamlProfile toYaml(const FlowProfile &Profile) {
  GraphSet &Graphs = *Profile.Graphs;
  Hasher Hashes(Graphs);
  auto GraphOf = [&](FunctionId Id) -> const Cfg & { return Graphs[Id]; };
  auto AddHashes = [&](FunctionId Id, YamlFunction &Counts) {
    Hashes.hash(Id, Counts);
  };
  Graphs.buildWithNeighbours(Profile.listFunctions());
  return Graphs.program().isOptimised()
             ? countOriginalBlocks(Profile, AddHashes)
             : countBlocks(Profile, GraphOf, AddHashes);
}

std::vector<YamlFunction> hashFunctions(GraphSet &Graphs,
                                        std::span<const FunctionId> Ids) {
  Hasher Hashes(Graphs);
  Graphs.buildWithNeighbours(Ids);
  std::vector<YamlFunction> Hashed(Ids.size());
  tbb::parallel_for(size_t(0), Ids.size(), [&](size_t Index) {
    YamlFunction &Each = Hashed[Index];
    Each.Name = Graphs.program().function(Ids[Index]).name();
    for (const BasicBlock &Block : Graphs[Ids[Index]].Blocks)
      Each.Blocks.push_back({Each.BlockCount++, Block.Instructions});
    Hashes.hash(Ids[Index], Each);
  });
  return Hashed;
}

void writeAsYaml(const FlowProfile &Profile, raw_ostream &OS) {
  writeYaml(toYaml(Profile), OS);
}

} // namespace zbrs
