//===- Reader.cpp - Read a recording a batch at a time --------------------===//

#include "zbrs/PerfData/Reader.h"

#include "Container.h"
#include "InflatingSource.h"
#include "RecordScanner.h"
#include "ScriptReader.h"

namespace zbrs {

namespace {

class PerfDataReader final : public Reader {
public:
  PerfDataReader(RecordingInfo Header, std::vector<RecordStream> AllStreams,
                 const ReadOptions &Options)
      : Reader(Options), Streams(std::move(AllStreams)),
        Scanner(Info, Options.ChunkSize, /*TrustRounds=*/Streams.size() == 1) {
    Info = std::move(Header);
  }

private:
  Expected<Batch> read() override;

  // These return false at the end of the current stream.
  Expected<bool> step(Batch &Out);
  Expected<bool> takeCarrier(const RecordView &Record, ByteSource &Source);
  Expected<bool> finishStream(bool IsTorn);
  Expected<bool> takeTrailingText(Error Damage);

  std::vector<RecordStream> Streams;
  size_t Current = 0;
  RecordScanner Scanner;
  std::optional<InflatingSource> Inflater;
  bool IsInflating = false;
};

} // namespace

Expected<bool> PerfDataReader::finishStream(bool IsTorn) {
  const RecordStream &Stream = Streams[Current];
  InputPlace Place = Stream.Source->place();
  if (Stream.End == RecordStream::Ending::Truncated)
    return failDamaged(Place.advanced(Stream.Source->unread().size()),
                       "the file ends inside its samples");
  IsTorn |= Inflater && !Inflater->unread().empty();
  if (IsTorn && Stream.End == RecordStream::Ending::Exact)
    return failDamaged(Place, "the last record is cut short");
  if (IsTorn)
    Info.Warnings.push_back(
        {formatv("offset {0}: the last record is cut short", Place.Offset),
         "the records before it are used"});
  return false;
}

/// 'perf record -o - >FILE 2>&1' leaves its closing words after the records.
Expected<bool> PerfDataReader::takeTrailingText(Error Damage) {
  constexpr size_t MaxTextSize = 64 << 10;
  ByteSource &Source = *Streams[Current].Source;
  if (IsInflating || Streams[Current].End != RecordStream::Ending::MayBeTorn)
    return Damage;
  Expected<bool> IsLong = Source.require(MaxTextSize);
  if (!IsLong || *IsLong || !isText(asText(Source.unread()))) {
    llvm::consumeError(IsLong.takeError());
    return Damage;
  }
  llvm::consumeError(std::move(Damage));
  Info.Warnings.push_back(
      {formatv("offset {0}: text follows the records", Source.place().Offset),
       "it is ignored; keep perf's standard error out of the recording"});
  return finishStream(/*IsTorn=*/false);
}

/// Consumes a record at which the scanner stopped, and what it carries.
Expected<bool> PerfDataReader::takeCarrier(const RecordView &Record,
                                           ByteSource &Source) {
  InputPlace Place = Source.place();
  ByteCursor Body(Record.body());
  uint32_t Type = Record.Header.type;
  uint64_t Trailing = 0;
  if (Type == perf::RecordAttr) {
    if (Error Err = Scanner.addEvent(Record, Place))
      return Err;
  } else if (Place.IsCompressed) {
    return failDamaged(Place, formatv("a record of type {0} is out of place",
                                      Record.Header.type));
  } else if (Type == perf::RecordTracingData) {
    Trailing = Body.read<uint32_t>();
  } else if (Type == perf::RecordAuxTrace) {
    Trailing = Body.read<uint64_t>();
  } else {
    if (!Inflater)
      Inflater.emplace();
    IsInflating = Inflater->feed(Source.unread(), Place.Offset);
  }
  if (Body.failed() || (perf::isCompressed(Type) && !IsInflating))
    return failDamaged(Place,
                       formatv("a record of type {0} is malformed", Type));
  Source.consume(Record.Data.size());
  Expected<bool> Skipped = Source.skip(Trailing);
  return Skipped && !*Skipped ? finishStream(/*IsTorn=*/true)
                              : std::move(Skipped);
}

Expected<bool> PerfDataReader::step(Batch &Out) {
  ByteSource &Source = IsInflating ? *Inflater : *Streams[Current].Source;
  uint64_t Before = Scanner.position();
  Expected<std::optional<RecordView>> Carrier = Scanner.scan(Source, Out);
  if (!Carrier)
    return takeTrailingText(Carrier.takeError());
  if (*Carrier)
    return takeCarrier(**Carrier, Source);
  if (Scanner.position() != Before)
    return true;
  if (Expected<bool> More = Source.refill(); !More || *More)
    return More;
  if (std::exchange(IsInflating, false))
    return true;
  return finishStream(/*IsTorn=*/!Source.unread().empty());
}

Expected<Batch> PerfDataReader::read() {
  Batch Out;
  uint64_t End = Scanner.position() + Options.BatchSize;
  while (Current < Streams.size() && Scanner.position() < End) {
    Expected<bool> More = step(Out);
    if (More && *More)
      continue;
    if (Error Err = More.takeError()) {
      if (const std::string &Name = Streams[Current].Name; !Name.empty())
        Err = locate(Name, std::move(Err));
      if (!Options.Salvage)
        return Err;
      Info.Warnings.push_back({takeDiagnostic(std::move(Err)).Message,
                               "the records before it are used"});
    }
    // The file stays open, since chunks may be read from it again.
    Streams[Current++].Source.reset();
    Inflater.reset();
    IsInflating = false;
  }
  Scanner.shareEvents();
  Out.IsLast = Current == Streams.size();
  Out.Watermark = Out.IsLast ? UINT64_MAX : Scanner.watermark();
  return Out;
}

Expected<Batch> Reader::next() {
  Expected<Batch> Next = read();
  if (!Next)
    return Next;
  for (const TaskEvent &Event : Next->Tasks)
    Mappings += std::holds_alternative<MapEvent>(Event.Change);
  if (Mappings > Options.MaxMappings)
    return fail(formatv("the recording is past the limit of {0:N} mappings",
                        Options.MaxMappings),
                "record fewer processes, or make several shorter recordings");
  return Next;
}

Expected<std::unique_ptr<Reader>> Reader::open(StringRef Path,
                                               const ReadOptions &Options) {
  RecordingInfo Info;
  Expected<Container> Opened = openContainer(Path, Info);
  if (!Opened)
    return Opened.takeError();
  if (Opened->Text)
    return makeScriptReader(std::move(*Opened->Text), Options);
  return std::make_unique<PerfDataReader>(std::move(Info),
                                          std::move(Opened->Streams), Options);
}

} // namespace zbrs
