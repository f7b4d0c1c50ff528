//===- PlaceText.cpp - From fdata or YAML to a part of a profile ----------===//

#include "ProfilePart.h"

#include "zbrs/Input/SavedProfile.h"
#include "zbrs/Stale/BlockHashes.h"

namespace zbrs {

static ProfilePart toPart(PlacedProfile Placed) {
  SourceBuild Build{.Exact = double(Placed.Flow.weight()),
                    .Lost = double(Placed.Stale) + double(Placed.Unknown)};
  return {
      .Flow = std::move(Placed.Flow), .Build = Build, .Stale = Placed.Stale};
}

static double lostShare(const ProfilePart &Part) {
  return Part.Flow.empty() ? 1 : Part.Build.Lost / Part.Build.total();
}

/// A text without hashes does not say which build it is of. So it is taken for
/// the one whose code it fits best, among the binary and the old ones.
static Expected<ProfilePart> placeByOffset(const LoadContext &Context,
                                           const AnyProfile &Text) {
  ProfilePart Own = toPart(toFlow(Text, Context.Target.graphs()));
  double LeastLost = lostShare(Own);
  std::optional<YamlProfile> Best;
  const NamedBuild *BestBuild = nullptr;
  for (const NamedBuild &Named : Context.Options.Search.OldBinaries) {
    if (LeastLost == 0 || Context.Target.program().isOptimised() ||
        !Context.mayBeOldBuild(Named))
      continue;
    Expected<LoadedBinary> Old = LoadedBinary::open(Named.Path);
    if (Error Err = Old ? loadWithDebugFile(*Old, Context.Options.Search)
                        : Old.takeError()) {
      if (!Named.IsListed)
        return locate(referTo(Setting::OldBinary), std::move(Err));
      llvm::consumeError(std::move(Err));
      continue;
    }
    // A profile has the offsets of the file that llvm-bolt read.
    if (Old->program().isOptimised())
      continue;
    ProfilePart Tried = toPart(toFlow(Text, Old->graphs()));
    if (double Lost = lostShare(Tried);
        Lost < LeastLost && Lost <= PlacedProfile::MaxStaleShare) {
      LeastLost = Lost;
      Best = toYaml(Tried.Flow);
      BestBuild = &Named;
    }
  }
  if (!Best)
    return Own;
  ProfilePart Carried =
      Context.carry(*Best, nameBuild(BestBuild->Path, BestBuild->Id.toHex()));
  Carried.IsNamedAlike = Context.isMeantAsOldBuild(*BestBuild);
  return Carried;
}

Expected<ProfilePart> placeText(const LoadContext &Context,
                                const InputFile &File) {
  Expected<AnyProfile> Text = readSavedProfile(File, Context.Target.file());
  if (!Text)
    return Text.takeError();
  const auto *Fdata = std::get_if<FdataProfile>(&*Text);
  std::optional<YamlProfile> FromFdata =
      Fdata ? readBlockHashes(*Fdata) : std::nullopt;
  const YamlProfile *ByBlock =
      FromFdata ? &*FromFdata : std::get_if<YamlProfile>(&*Text);
  if (ByBlock && ByBlock->IsDfsOrder)
    return fail(
        File.name() +
            ": the profile numbers its blocks depth first, as BOLT 16 did",
        "write it again with a later one: llvm-bolt BINARY -data OLD -w NEW -o "
        "/dev/null");

  GraphSet &Graphs = Context.Target.graphs();
  ProfilePart Part;
  if (!ByBlock || !hasBlockHashes(*ByBlock) || Graphs.program().isOptimised()) {
    if (Error Err = placeByOffset(Context, *Text).moveInto(Part))
      return Err;
  } else if (isUnchanged(*ByBlock, Graphs)) {
    Part = toPart(toFlow(*Text, Graphs));
  } else {
    Part = Context.carry(
        *ByBlock, ByBlock->BuildId.empty()
                      ? nameBuild(File.name(), "")
                      : nameBuild(ByBlock->BinaryName, ByBlock->BuildId));
  }
  if (Fdata)
    Part.Saved = readSavedAmount(*Fdata);
  else
    Part.IsNamedAlike |= Context.Self.isNamedLike(ByBlock->BinaryName);
  return Part;
}

} // namespace zbrs
