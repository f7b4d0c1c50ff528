//===- ToFdata.cpp - From a flow profile to fdata -------------------------===//
//
// fdata has a record for each edge, and none for returns
// (DataAggregator::doBranch).
//
//===----------------------------------------------------------------------===//

#include "zbrs/Formats/Bolt/Conversion.h"
#include "zbrs/Formats/Bolt/FdataWriter.h"
#include "zbrs/Formats/OutputFormat.h"

namespace zbrs {

static FdataProfile nameRecords(const FlowProfile &Profile) {
  const Binary &Program = Profile.program();
  FdataRecords Records{.Events = Profile.Events,
                       .IsTranslated = Profile.IsTranslated};
  auto AddName = [&](std::string Name) -> uint32_t {
    Records.Names.push_back(std::move(Name));
    return Records.Names.size() - 1;
  };
  std::vector NameOf(Program.functions().size(), FdataLocation::NoName);
  auto Name = [&](CodeLocation At) -> FdataLocation {
    if (!At.isKnown())
      return {};
    if (NameOf[At.Function] == FdataLocation::NoName)
      NameOf[At.Function] = AddName(Program.function(At.Function).name());
    return {NameOf[At.Function], At.Offset};
  };

  Records.Branches.reserve(Profile.Branches.size() +
                           Profile.FallThroughs.size());
  for (const auto &[From, To, Count, Mispredicted] : Profile.edges())
    Records.Branches.push_back({Name(From), Name(To), Count, Mispredicted});
  for (const auto &[At, Count] : Profile.IpSamples)
    Records.Samples.push_back({Name(At), Count});
  for (const auto &[At, Symbol, Offset, Count] : Profile.Loads)
    Records.Loads.push_back({Name(At), {AddName(Symbol), Offset}, Count});
  return FdataProfile(std::move(Records));
}

FdataProfile toFdata(const FlowProfile &Profile) {
  if (Profile.program().isOptimised() && !Profile.IsTranslated)
    return nameRecords(toOriginal(Profile));
  return nameRecords(Profile);
}

Error writeAsFdata(const FlowProfile &Profile, raw_ostream &OS) {
  writeFdata(toFdata(Profile), OS);
  return Error::success();
}

} // namespace zbrs
