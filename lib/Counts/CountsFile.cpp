//===- CountsFile.cpp - Counts as users store and send them ---------------===//

#include "zbrs/Counts/CountsFile.h"

#include "CountsBody.h"

#include "zbrs/Support/Failure.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Compression.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/xxhash.h"

namespace zbrs {

namespace zstd = llvm::compression::zstd;

/// Version 2 adds the SampleSplit, and version 3 the origins. Counts are
/// written in the earliest version that holds them.
constexpr uint32_t CountsVersion = 3;
/// Over a hundred million traces.
constexpr uint64_t MaxBodySize = 1 << 30;

namespace {

struct Envelope {
  CountSet Header;
  uint64_t BodySize;
  Bytes PackedBody;
  bool HasSplit;
};

} // namespace

static Error failDamagedCounts(const Twine &What) {
  return fail("the counts file is damaged: " + What,
              "copy it again, or make it again from its recordings");
}

static Error failTooLarge() {
  return fail("the counts are past the limit of 1 GiB before compression",
              "merge fewer programs into one file, and link them with "
              "-Wl,--build-id so that their counts can be added up");
}

static uint64_t checksumOf(Bytes Data) {
  return llvm::xxh3_64bits(asText(Data));
}

Expected<uint32_t> readCountsVersion(Bytes File) {
  ByteCursor Head(File);
  if (asText(Head.take(CountsMagic.size())) != CountsMagic)
    return 0;
  auto Version = Head.read<uint32_t>();
  if (Version > CountsVersion)
    return fail(formatv("the counts file has format version {0}, and this zbrs "
                        "reads up to version {1}",
                        Version, CountsVersion),
                "use the zbrs that wrote it, or a newer one");
  return Version;
}

/// Returns false if they are malformed.
static bool readOrigins(ByteCursor &Cursor, CountSet &Header) {
  constexpr uint64_t Year10000 = 253'402'300'800;
  for (auto Left = Cursor.read<uint32_t>(); Left; --Left) {
    auto Id = Cursor.read<RecordingId>();
    auto [Start, End] = Cursor.read<std::array<uint64_t, 2>>();
    StringRef Host = asText(Cursor.take(Cursor.read<uint32_t>()));
    if (Cursor.failed() || !Header.Recordings.contains(Id) ||
        std::max(Start, End) >= Year10000)
      return false;
    Header.Origins[Id] = {Host.str(), llvm::sys::toUtcTime(time_t(Start)),
                          llvm::sys::toUtcTime(time_t(End))};
  }
  return true;
}

static Expected<Envelope> openEnvelope(Bytes File) {
  Expected<uint32_t> Version = readCountsVersion(File);
  if (!Version)
    return Version.takeError();
  if (!*Version)
    return fail("not a counts file",
                "make one with '" + Setting::CountsOutput + "'");
  ByteCursor Head(File);
  Head.skip(CountsMagic.size() + sizeof(uint32_t));
  if (Head.rest().size() < sizeof(uint64_t))
    return failDamagedCounts("it is cut short");
  Bytes Checked = File.first(File.size() - sizeof(uint64_t));
  if (ByteCursor(File.subspan(Checked.size())).read<uint64_t>() !=
      checksumOf(Checked))
    return failDamagedCounts("its checksum does not match");

  ByteCursor Cursor(Head.rest().first(Head.rest().size() - sizeof(uint64_t)));
  Envelope Opened{.HasSplit = *Version >= 2};
  ByteCursor Ids(Cursor.take(Cursor.read<uint32_t>(), sizeof(RecordingId)));
  while (!Ids.empty())
    Opened.Header.Recordings.insert(Ids.read<RecordingId>());
  if (*Version >= 3) {
    Opened.HasSplit = Cursor.read<uint8_t>();
    if (!readOrigins(Cursor, Opened.Header))
      return failDamagedCounts("its hosts or times are malformed");
  }
  Opened.BodySize = Cursor.read<uint64_t>();
  Opened.PackedBody = Cursor.rest();
  if (Cursor.failed() || Opened.Header.Recordings.empty())
    return failDamagedCounts("its header is malformed");
  if (Opened.BodySize > MaxBodySize)
    return failTooLarge();
  return Opened;
}

Expected<CountSet> readCountsHeader(Bytes File) {
  Expected<Envelope> Opened = openEnvelope(File);
  if (!Opened)
    return Opened.takeError();
  return std::move(Opened->Header);
}

Expected<CountSet> readCountsFile(Bytes File) {
  Expected<Envelope> Opened = openEnvelope(File);
  if (!Opened)
    return Opened.takeError();
  llvm::SmallVector<uint8_t, 0> Body;
  if (Error Err = zstd::decompress(
          llvm::arrayRefFromStringRef(asText(Opened->PackedBody)), Body,
          Opened->BodySize))
    return failDamagedCounts("zstd: " + llvm::toString(std::move(Err)));
  std::optional<CountSet> Counts = decodeBody(Body, Opened->HasSplit);
  if (!Counts)
    return failDamagedCounts("its counts are malformed");
  Counts->Recordings = std::move(Opened->Header.Recordings);
  Counts->Origins = std::move(Opened->Header.Origins);
  return std::move(*Counts);
}

Expected<CountSet>
readCountsAt(StringRef Path,
             llvm::function_ref<Expected<CountSet>(Bytes)> Parse) {
  // These flags have LLVM read the file. To unmap it would interrupt the
  // threads that read other files.
  auto File = llvm::MemoryBuffer::getFile(Path, /*IsText=*/false,
                                          /*RequiresNullTerminator=*/true,
                                          /*IsVolatile=*/true);
  if (!File)
    return failErrno(File.getError().value(), "cannot read '" + Path + "'",
                     "check its name and its permissions");
  Expected<CountSet> Parsed = Parse(asBytes((*File)->getBuffer()));
  if (!Parsed)
    return locate(Path, Parsed.takeError());
  return Parsed;
}

Error writeCountsFile(const CountSet &Counts, StringRef Path, Readers Allowed) {
  std::string Body = encodeBody(Counts, /*WithSplit=*/true);
  if (Body.size() > MaxBodySize)
    return failTooLarge();
  llvm::SmallVector<uint8_t, 0> Packed;
  zstd::compress(llvm::arrayRefFromStringRef(Body), Packed);

  std::string File = CountsMagic.str();
  auto Append = [&](auto Value) {
    File.append(reinterpret_cast<const char *>(&Value), sizeof(Value));
  };
  Append(!Counts.Origins.empty() ? CountsVersion : Counts.Split ? 2 : 1);
  Append(uint32_t(Counts.Recordings.size()));
  for (const RecordingId &Id : Counts.Recordings)
    Append(Id);
  if (!Counts.Origins.empty()) {
    Append(uint8_t(Counts.Split.has_value()));
    Append(uint32_t(Counts.Origins.size()));
    for (const auto &[Id, Origin] : Counts.Origins) {
      Append(Id);
      for (WallTime Time : {Origin.Start, Origin.End})
        Append(uint64_t(Time.time_since_epoch().count()));
      Append(uint32_t(Origin.Host.size()));
      File += Origin.Host;
    }
  }
  Append(uint64_t(Body.size()));
  File += llvm::toStringRef(Packed);
  Append(checksumOf(asBytes(File)));
  return writeAtomically(Path, File, Durability::Synced, Allowed);
}

RecordingId identifyRecording(const CountSet &Counts, uint64_t SampleHash) {
  // The digest must stay what it was in version 1.
  std::string Text =
      encodeBody(Counts, /*WithSplit=*/false) + std::to_string(SampleHash);
  return std::bit_cast<RecordingId>(
      llvm::xxh3_128bits(llvm::arrayRefFromStringRef(Text)));
}

} // namespace zbrs
