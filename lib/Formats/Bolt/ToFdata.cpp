//===- ToFdata.cpp - From a flow profile to fdata -------------------------===//
//
// fdata has a record for each edge, and none for returns
// (DataAggregator::doBranch).
//
//===----------------------------------------------------------------------===//

#include "zbrs/Formats/Bolt/Conversion.h"

namespace zbrs {

FdataProfile toFdata(const FlowProfile &AsRun) {
  const FlowProfile &Profile = AsRun.original();
  const Binary &Program = Profile.program();
  FdataRecords Records{.Events = Profile.Events,
                       .IsTranslated = Profile.HasBlockSources};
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
  for (const auto &[From, To, Count, Mispredicted, InHalf] : Profile.edges())
    Records.Branches.push_back({Name(From), Name(To), Count, Mispredicted});
  for (const auto &[At, Count, InHalf] : Profile.IpSamples)
    Records.Samples.push_back({Name(At), Count});
  for (const auto &[At, Symbol, Offset, Count] : Profile.Loads)
    Records.Loads.push_back({Name(At), {AddName(Symbol), Offset}, Count});
  return FdataProfile(std::move(Records));
}

void writeAsFdata(const FlowProfile &Profile, raw_ostream &OS) {
  writeFdata(toFdata(Profile), OS);
}

} // namespace zbrs
