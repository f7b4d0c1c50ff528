//===- ToYaml.cpp - From a flow profile to YAML ---------------------------===//

#include "BlockCounter.h"
#include "Hasher.h"
#include "OriginalBlocks.h"

#include "zbrs/Formats/Bolt/YamlWriter.h"
#include "zbrs/Formats/OutputFormat.h"

#include <tbb/enumerable_thread_specific.h>

namespace zbrs {

Error writeAsYaml(const FlowProfile &Profile, raw_ostream &OS) {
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
  writeYaml(Program.isOptimised() ? countOriginalBlocks(Profile, AddHashes)
                                  : countBlocks(Profile, GraphOf, AddHashes),
            OS);
  return Error::success();
}

} // namespace zbrs
