//===- SavedProfile.cpp - What makes a saved profile repeatable -----------===//

#include "SavedProfile.h"

#include "zbrs/Formats/Bolt/Conversion.h"
#include "zbrs/Formats/Bolt/FdataWriter.h"
#include "zbrs/Input/InputFile.h"
#include "zbrs/Stale/BlockHashes.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Base64.h"
#include "llvm/Support/Compression.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/xxhash.h"

namespace zbrs {

namespace zlib = llvm::compression::zlib;

static std::string spellVerdict(uint64_t Sum, bool IsWeak) {
  return formatv("0 [zbrs:{0}] {1:x-} ", IsWeak ? "too-little" : "enough", Sum);
}

/// The verdict holds \p Sum, that of the counts, and so means nothing once the
/// profile is added to another.
static std::string addVerdict(StringRef Fdata, uint64_t Sum, bool IsWeak) {
  StringRef Header = "boltedcollection\n";
  // fdata has no comments, but a branch between two unknown places is ignored.
  return (Fdata.consume_front(Header) ? Header.str() : "") +
         spellVerdict(Sum, IsWeak) + "0 [unknown] 0 0 0\n" + Fdata.str();
}

std::optional<bool> readVerdict(StringRef Fdata, uint64_t Sum) {
  for (bool IsWeak : {true, false})
    if (Fdata.contains(spellVerdict(Sum, IsWeak)))
      return IsWeak;
  return std::nullopt;
}

constexpr StringRef Opening = "# zbrs-fdata ";

/// Line ends do not count, as an editor or git may change them.
static std::string spellKey(StringRef Yaml, StringRef Binary) {
  std::string Plain = llvm::join(llvm::split(Yaml.trim(), '\r'), "");
  return formatv("{0:x-}-{1:x-}", llvm::xxh3_64bits(StringRef(Plain)),
                 llvm::xxh3_64bits(Binary));
}

/// Returns the comments to put after \p Yaml.
static std::string embedFdata(StringRef Fdata, StringRef Yaml,
                              StringRef Binary) {
  constexpr size_t Width = 76;
  llvm::SmallVector<uint8_t> Packed;
  zlib::compress(llvm::arrayRefFromStringRef(Fdata), Packed);
  std::string Text =
      formatv("{0}{1} {2}\n", Opening, spellKey(Yaml, Binary), Fdata.size());
  std::string Encoded = llvm::encodeBase64(Packed);
  for (size_t At = 0; At < Encoded.size(); At += Width)
    Text += "# " + Encoded.substr(At, Width) + '\n';
  return Text;
}

std::optional<std::string> extractFdata(StringRef Text, StringRef Binary) {
  constexpr size_t BestRatio = 1032; // Of deflate.
  auto [Yaml, Trailer] = Text.split(Opening);
  size_t Size;
  if (Trailer.empty() || !Trailer.consume_front(spellKey(Yaml, Binary) + ' ') ||
      Trailer.consumeInteger(10, Size) || Size > Trailer.size() * BestRatio)
    return std::nullopt;
  std::string Encoded = Trailer.str();
  std::erase_if(Encoded, [](char C) { return C == '#' || llvm::isSpace(C); });
  std::vector<char> Packed;
  llvm::SmallVector<uint8_t> Fdata;
  if (llvm::errorToBool(llvm::decodeBase64(Encoded, Packed)) ||
      llvm::errorToBool(zlib::decompress(
          llvm::arrayRefFromStringRef({Packed.data(), Packed.size()}), Fdata,
          Size)))
    return std::nullopt;
  return llvm::toStringRef(Fdata).str();
}

static Expected<std::string> readBack(StringRef Path) {
  auto File = llvm::MemoryBuffer::getFile(Path);
  if (!File)
    return failErrno(File.getError().value(), "cannot read the profile back");
  return (*File)->getBuffer().str();
}

/// Returns the text of \p Profile, with hashes if it is fdata that fits.
static Expected<std::string> spellWithHashes(const Job &Ctx,
                                             const TrainedProfile &Profile) {
  InputFile File(Profile.Path);
  if (Profile.HasIpSamples || !Profile.YamlPath.empty() ||
      File.kind() != InputKind::Fdata)
    return readBack(Profile.Path);
  GraphSet Graphs(Ctx.program());
  Expected<AnyProfile> Read = File.readProfile();
  Expected<PlacedProfile> Placed =
      Read ? toFlow(*Read, Graphs) : Read.takeError();
  if (!Placed)
    return Placed.takeError();
  const auto &Fdata = std::get<FdataProfile>(*Read);
  if (Placed->Unfitting > Placed->Fitting / 100 || readBlockHashes(Fdata))
    return readBack(Profile.Path);
  Expected<FdataProfile> Hashed = addBlockHashes(Fdata, Placed->Flow);
  if (!Hashed)
    return Hashed.takeError();
  std::string Text;
  llvm::raw_string_ostream OS(Text);
  writeFdata(*Hashed, OS);
  return Text;
}

static Error writeProfile(const Job &Ctx, const TrainedProfile &Profile,
                          raw_ostream &OS) {
  std::string Text;
  if (Error Err = spellWithHashes(Ctx, Profile).moveInto(Text))
    return Err;
  uint64_t Sum = sumOf(Profile.CountsByName);
  if (!Profile.HasIpSamples &&
      Profile.IsWeak != readVerdict(Text, Sum).value_or(Sum < FewestCounts))
    Text = addVerdict(Text, Sum, Profile.IsWeak);
  if (!Profile.YamlPath.empty()) {
    Expected<std::string> Yaml = readBack(Profile.YamlPath);
    if (!Yaml)
      return Yaml.takeError();
    Text = *Yaml + embedFdata(Text, *Yaml, Ctx.contents());
  }
  OS << Text;
  return Error::success();
}

static Error addTextToSourceProfile(const Job &Ctx,
                                    const TrainedProfile &Profile) {
  GraphSet Graphs(Ctx.program());
  Expected<PlacedProfile> Placed = placeProfile(Profile, Graphs);
  if (!Placed)
    return Placed.takeError();
  if (!Placed->fits() || Ctx.program().isOptimised())
    return fail(
        formatv("the profile does not fit the code of '{0}'", Ctx.Paths.Input),
        "name the binary that it was made of, as the linker wrote it");
  return addToSourceProfile(Ctx, Placed->Flow);
}

static Error saveForCompiler(std::span<const Job> Jobs, const ProfileSet &Set,
                             const JobHooks &Hooks, StagedFiles &Outputs) {
  for (auto [Ctx, Profile] : llvm::zip(Jobs, Set.Profiles))
    if (Profile && !Profile->IsInSourceProfile)
      if (Error Err = addTextToSourceProfile(Ctx, *Profile))
        return Err;
  const SourceProfile &Sum = *Jobs.front().BySource;
  const std::string &Path = Jobs.front().Options.CompilerProfile;
  if (Error Err =
          Outputs.write(Path, [&](raw_ostream &OS) { return Sum.write(OS); }))
    return Err;
  if (Error Err = Outputs.commit())
    return Err;
  Hooks.OnStep(formatv("saved the profile of {0:N} function{1} as {2}",
                       Sum.countFunctions(),
                       Sum.countFunctions() == 1 ? "" : "s", Path));
  return Error::success();
}

Error saveProfiles(std::span<const Job> Jobs, const ProfileSet &Set,
                   const JobHooks &Hooks, StagedFiles Outputs) {
  if (Jobs.front().BySource)
    return saveForCompiler(Jobs, Set, Hooks, Outputs);
  std::vector<const Job *> Saved;
  for (auto [Ctx, Profile] : llvm::zip(Jobs, Set.Profiles)) {
    if (!Profile || Ctx.Paths.SavedProfile.empty())
      continue;
    if (Error Err = Outputs.write(
            Ctx.Paths.SavedProfile,
            std::bind_front(writeProfile, std::cref(Ctx), std::cref(*Profile))))
      return Err;
    Saved.push_back(&Ctx);
  }
  if (Error Err = Outputs.commit())
    return Err;
  for (const Job *Ctx : Saved)
    Ctx->Hooks.OnStep("saved the profile as " + Ctx->Paths.SavedProfile);
  return Error::success();
}

} // namespace zbrs
