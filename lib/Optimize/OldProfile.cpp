//===- OldProfile.cpp - Takes a profile of another build ------------------===//

#include "OldProfile.h"

#include "zbrs/Formats/Bolt/Conversion.h"
#include "zbrs/Rewrite/Pins.h"
#include "zbrs/Stale/BlockHashes.h"
#include "zbrs/Stale/Carry.h"

namespace zbrs {

std::string adviseOnOtherBuild() {
  return formatv("if it is of an earlier build, name the binary that ran with "
                 "{0}; a profile from {1} needs none\n"
                 "or make a profile of this build: leave out {2}, and give a "
                 "workload to record",
                 Setting::OldBinary, Setting::SavedProfile, Setting::Profile);
}

Expected<LoadedBinary> loadOldBinary(const Job &Ctx) {
  Expected<LoadedBinary> Old = LoadedBinary::open(Ctx.Paths.OldBinary);
  if (Old && !Old->file().findSection(".symtab"))
    return fail("'" + Ctx.Paths.OldBinary + "' is stripped",
                "give " + Setting::OldBinary +
                    " the file as it was before stripping");
  if (Error Err = Old ? Old->load(/*AllowStripped=*/false) : Old.takeError())
    return locate(referTo(Setting::OldBinary), std::move(Err));
  return Old;
}

static Expected<CarriedProfile> carry(const Job &Ctx, const YamlProfile &Old,
                                      GraphSet &Graphs) {
  llvm::BitVector IsReferenced =
      findReferenced(Ctx.program(), Ctx.Input.References);
  return carryProfile(Old, Graphs, IsReferenced);
}

static Expected<TrainedProfile> accept(const Job &Ctx,
                                       const CarriedProfile &Carried) {
  constexpr double MostLost = 0.5;
  double Total = std::max(Carried.Exact + Carried.Inferred + Carried.Lost, 1.0);
  std::string Fate = formatv(
      "{0:P1} matched exactly, {1:P1} was inferred, {2:P1} was lost",
      Carried.Exact / Total, Carried.Inferred / Total, Carried.Lost / Total);
  if (Carried.Lost > MostLost * Total || Carried.Flow.empty())
    return fail(
        formatv("the profile is stale, and too little of it fits '{0}': {1}",
                Ctx.Paths.Input, Fate),
        "it is of another program, or the hot code has been rewritten; record "
        "this build");
  Ctx.Hooks.OnStep("carried the profile over from another build: " + Fate);
  return storeProfile(Ctx, Carried.Flow);
}

Expected<TrainedProfile> carryOver(const Job &Ctx, const FlowProfile &Old) {
  GraphSet Graphs(Ctx.program());
  Expected<YamlProfile> ByBlock = toYaml(Old);
  Expected<CarriedProfile> Carried =
      ByBlock ? carry(Ctx, *ByBlock, Graphs) : ByBlock.takeError();
  if (!Carried)
    return Carried.takeError();
  return accept(Ctx, *Carried);
}

/// For fdata that has only offsets.
static Expected<TrainedProfile> carryWithOldBinary(const Job &Ctx,
                                                   const AnyProfile &Given) {
  Expected<LoadedBinary> Old = loadOldBinary(Ctx);
  if (!Old)
    return Old.takeError();
  if (Old->graphs().program().isOptimised())
    return failUsage(formatv("llvm-bolt wrote '{0}', and a profile has the "
                             "offsets of the file that it read",
                             Ctx.Paths.OldBinary),
                     "give " + Setting::OldBinary +
                         " the file that the linker wrote");
  Expected<PlacedProfile> Placed = toFlow(Given, Old->graphs());
  if (!Placed)
    return Placed.takeError();
  if (!Placed->fits())
    return fail(formatv("'{0}' does not fit the code of '{1}'",
                        Ctx.Paths.Profile, Ctx.Paths.OldBinary),
                "give " + Setting::OldBinary +
                    " the very build that was recorded");
  return carryOver(Ctx, Placed->Flow);
}

static bool hasUsableHashes(const YamlProfile &Given) {
  return Given.Hashing == HashFunction::Xxh3 && !Given.IsDfsOrder &&
         llvm::any_of(Given.Functions, [](const YamlFunction &Each) {
           return llvm::any_of(Each.Blocks, std::mem_fn(&YamlBlock::Hash));
         });
}

Expected<std::optional<TrainedProfile>>
carryOverIfOld(const Job &Ctx, const AnyProfile &Given) {
  std::optional<YamlProfile> FromFdata;
  const YamlProfile *ByBlock = std::get_if<YamlProfile>(&Given);
  if (!ByBlock)
    FromFdata = readBlockHashes(std::get<FdataProfile>(Given));
  if (FromFdata)
    ByBlock = &*FromFdata;
  if (!ByBlock || !hasUsableHashes(*ByBlock)) {
    if (Ctx.Paths.OldBinary.empty())
      return std::nullopt;
    return carryWithOldBinary(Ctx, Given);
  }
  if (!FromFdata &&
      Ctx.Options.BoltArgs.findSwitch("infer-stale-profile").value_or(false))
    return std::nullopt;
  if (!ByBlock->BuildId.empty() &&
      ByBlock->BuildId == Ctx.File->buildId().toHex())
    return std::nullopt;

  GraphSet Graphs(Ctx.program());
  Expected<CarriedProfile> Carried = carry(Ctx, *ByBlock, Graphs);
  if (!Carried)
    return Carried.takeError();
  if (Carried->IsUnchanged)
    return std::nullopt;
  return accept(Ctx, *Carried);
}

} // namespace zbrs
