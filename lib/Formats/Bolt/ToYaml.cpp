//===- ToYaml.cpp - From a flow profile to YAML ---------------------------===//

#include "BlockCounter.h"
#include "Hasher.h"
#include "OriginalBlocks.h"

#include "zbrs/Formats/Bolt/Conversion.h"
#include "zbrs/Formats/Bolt/YamlWriter.h"
#include "zbrs/Formats/OutputFormat.h"

#include <tbb/enumerable_thread_specific.h>
#include <tbb/parallel_for.h>

namespace zbrs {

Expected<YamlProfile> toYaml(const FlowProfile &Profile) {
  GraphSet &Graphs = *Profile.Graphs;
  const Binary &Program = Graphs.program();
  Expected<Hasher> Hashes = Hasher::create(Program, Graphs.absoluteOperands());
  if (!Hashes)
    return Hashes.takeError();
  tbb::enumerable_thread_specific<Decoder> Decoders(
      Program.file().architecture());
  auto GraphOf = [&](FunctionId Id) -> const Cfg & { return Graphs[Id]; };
  auto AddHashes = [&](FunctionId Id, YamlFunction &Counts) {
    Hashes->hash(Id, Graphs[Id], Decoders.local(), Counts);
  };

  Graphs.buildWithNeighbours(Profile.listFunctions());
  return Program.isOptimised() ? countOriginalBlocks(Profile, AddHashes)
                               : countBlocks(Profile, GraphOf, AddHashes);
}

Expected<std::vector<YamlFunction>>
hashFunctions(GraphSet &Graphs, std::span<const FunctionId> Ids) {
  const Binary &Program = Graphs.program();
  Expected<Hasher> Hashes = Hasher::create(Program, Graphs.absoluteOperands());
  if (!Hashes)
    return Hashes.takeError();
  tbb::enumerable_thread_specific<Decoder> Decoders(
      Program.file().architecture());
  Graphs.buildWithNeighbours(Ids);
  std::vector<YamlFunction> Hashed(Ids.size());
  tbb::parallel_for(size_t(0), Ids.size(), [&](size_t Index) {
    const Cfg &Graph = Graphs[Ids[Index]];
    YamlFunction &Each = Hashed[Index];
    Each.Name = Program.function(Ids[Index]).name();
    for (const BasicBlock &Block : Graph.Blocks)
      Each.Blocks.push_back({Each.BlockCount++, Block.Instructions});
    Hashes->hash(Ids[Index], Graph, Decoders.local(), Each);
  });
  return Hashed;
}

Error writeAsYaml(const FlowProfile &Profile, raw_ostream &OS) {
  Expected<YamlProfile> Yaml = toYaml(Profile);
  if (Yaml)
    writeYaml(*Yaml, OS);
  return Yaml.takeError();
}

} // namespace zbrs
