//===- SavedProfile.cpp - What makes a saved profile repeatable -----------===//

#include "zbrs/Input/SavedProfile.h"

#include "zbrs/Stale/BlockHashes.h"
#include "zbrs/Support/Saturating.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Base64.h"
#include "llvm/Support/Compression.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/xxhash.h"

namespace zbrs {

namespace zlib = llvm::compression::zlib;

constexpr StringRef TooLittleTag = "[zbrs:too-little]",
                    EnoughTag = "[zbrs:enough]";

/// FlowProfile::weight() of the text. A verdict holds this, and so means
/// nothing once the profile is added to another.
static uint64_t weightOf(const FdataProfile &Fdata) {
  uint64_t Sum = 0;
  for (const auto &[From, To, Count, Mispredicted] : Fdata.branches()) {
    addSaturating(Sum, From.isKnown() ? Count : 0);
    addSaturating(Sum, To.isKnown() && To.Name != From.Name ? Count : 0);
  }
  return Sum;
}

Completeness::Level readSavedAmount(const FdataProfile &Fdata) {
  for (const auto &[Name, Address] : Fdata.barePlaces())
    if ((Name == TooLittleTag || Name == EnoughTag) &&
        Address == weightOf(Fdata))
      return Name == EnoughTag ? Completeness::Level::Enough
                               : Completeness::Level::TooLittle;
  return Completeness::Level::Unknown;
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

/// Returns the fdata in the comments of \p Text; nothing if it has none, has
/// been edited, or is for another \p Binary, which is the whole file.
static std::optional<std::string> extractFdata(StringRef Text,
                                               StringRef Binary) {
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

Expected<AnyProfile> readSavedProfile(const InputFile &File,
                                      const ElfFile &Target) {
  if (File.kind() == InputKind::Yaml)
    if (auto Whole = llvm::MemoryBuffer::getFile(File.path())) {
      StringRef Text = (*Whole)->getBuffer();
      Text.consume_front("\xef\xbb\xbf");
      if (auto Fdata = extractFdata(Text, Target.image().getBuffer())) {
        LineReader Lines(FileDescriptor(), asBytes(*Fdata));
        return readFdata(Lines);
      }
    }
  return File.readProfile();
}

void writeSavedProfile(const FlowProfile &Profile, bool AsYaml,
                       raw_ostream &OS) {
  std::string Text;
  llvm::raw_string_ostream TextStream(Text);
  FdataProfile Fdata = AsYaml || Profile.hasIpSamples()
                           ? toFdata(Profile)
                           : toFdataWithHashes(Profile);
  writeFdata(Fdata, TextStream);
  bool IsTooLittle =
      Profile.Quality.Amount.Data == Completeness::Level::TooLittle;
  // fdata has no comments, but a branch between two unknown places is ignored.
  if (!Profile.hasIpSamples() && IsTooLittle != (weightOf(Fdata) < LeastWeight))
    Text.insert(Fdata.isTranslated() ? Text.find('\n') + 1 : 0,
                formatv("0 {0} {1:x-} 0 [unknown] 0 0 0\n",
                        IsTooLittle ? TooLittleTag : EnoughTag,
                        weightOf(Fdata)));
  if (AsYaml) {
    std::string Yaml;
    llvm::raw_string_ostream YamlStream(Yaml);
    writeAsYaml(Profile, YamlStream);
    Text = Yaml +
           embedFdata(Text, Yaml, Profile.program().file().image().getBuffer());
  }
  OS << Text;
}

} // namespace zbrs
