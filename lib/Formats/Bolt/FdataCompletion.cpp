//===- FdataCompletion.cpp - Completes the paths of an fdata profile ------===//

#include "zbrs/Flow/PathCompletion.h"
#include "zbrs/Formats/Bolt/Conversion.h"

#include <map>

namespace zbrs {

static FdataRecords scaleUp(const FdataProfile &Source) {
  FdataRecords Parts = Source.records();
  for (BranchRecord &Edge : Parts.Branches) {
    Edge.Count *= CompletionScale;
    Edge.Mispredicted *= CompletionScale;
  }
  return Parts;
}

Expected<std::optional<FdataProfile>> completePaths(const FdataProfile &Source,
                                                    GraphSet &Graphs) {
  // llvm-bolt adds counts up, and multiplies them by distances.
  constexpr uint64_t MaxSum = uint64_t(1) << 48;
  Expected<PlacedProfile> Placed = toFlow(Source, Graphs);
  if (!Placed)
    return Placed.takeError();
  // A profile of other code is to be judged as it is.
  if (Placed->Unfitting > Placed->Fitting / 100 || Placed->Fitting > MaxSum)
    return std::nullopt;
  std::vector<EdgeCount> Added = completePaths(Placed->Flow);
  if (Added.empty())
    return std::nullopt;

  // llvm-bolt takes the records under only one of a function's names.
  const Binary &Program = Graphs.program();
  Expected<FunctionFinder> Finder = FunctionFinder::create(Program);
  if (!Finder)
    return Finder.takeError();
  FdataRecords Parts = scaleUp(Source);
  std::map<FunctionId, uint32_t> NameOf;
  for (auto [Index, Name] : llvm::enumerate(Parts.Names))
    NameOf.emplace(Finder->find(Name), Index);
  auto Name = [&](CodeLocation At) -> FdataLocation {
    if (!At.isKnown())
      return {};
    auto [Entry, IsNew] = NameOf.emplace(At.Function, Parts.Names.size());
    if (IsNew)
      Parts.Names.push_back(Program.function(At.Function).name());
    return {Entry->second, At.Offset};
  };
  for (const EdgeCount &Edge : Added)
    Parts.Branches.push_back({Name(Edge.From), Name(Edge.To), Edge.Count, 0});
  return FdataProfile(std::move(Parts));
}

} // namespace zbrs
