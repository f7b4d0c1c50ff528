//===- FeatureParser.cpp - Read the feature sections ----------------------===//

#include "FeatureParser.h"

#include "KernelMappings.h"

namespace zbrs {

static std::string readString(ByteCursor &Cursor) {
  return Cursor.readPadded(Cursor.read<uint32_t>()).str();
}

bool parseBuildId(const RecordView &Record, RecordingInfo &Info) {
  ByteCursor Cursor(Record.body());
  Cursor.skip(sizeof(pid_t));
  Bytes Id = Cursor.take(BuildId::MaxSize);
  auto Size = Cursor.read<uint8_t>();
  Cursor.skip(3);
  if (Cursor.failed())
    return false;
  if ((Record.Header.misc & perf::MiscBuildIdSize) && Size < Id.size())
    Id = Id.first(Size);
  StringRef Name = Cursor.readPadded(Cursor.rest().size());
  bool IsOfKernel = (Record.Header.misc & PERF_RECORD_MISC_CPUMODE_MASK) ==
                    PERF_RECORD_MISC_KERNEL;
  if (BuildId Parsed(Id); !Parsed.empty())
    Info.BuildIds[IsOfKernel ? perf::readKernelName(Name) : Name.str()].insert(
        Parsed);
  return true;
}

static bool parseBuildIds(Bytes Body, RecordingInfo &Info) {
  while (!Body.empty()) {
    RecordView Record = RecordView::at(Body);
    if (Record.Header.size < sizeof(Record.Header) || !Record.whole() ||
        !parseBuildId(Record, Info))
      return false;
    Body = Body.subspan(Record.Data.size());
  }
  return true;
}

static bool parseEventNames(Bytes Body, RecordingInfo &Info) {
  ByteCursor Cursor(Body);
  auto Count = Cursor.read<uint32_t>();
  auto AttrSize = Cursor.read<uint32_t>();
  Info.EventNames.clear();
  for (uint32_t I = 0; I < Count && !Cursor.failed(); ++I) {
    Cursor.skip(AttrSize);
    auto IdCount = Cursor.read<uint32_t>();
    Info.EventNames.push_back(readString(Cursor));
    Cursor.skip(IdCount, sizeof(uint64_t));
  }
  return !Cursor.failed();
}

static bool parsePmuMappings(Bytes Body, RecordingInfo &Info) {
  ByteCursor Cursor(Body);
  auto Count = Cursor.read<uint32_t>();
  for (uint32_t I = 0; I < Count && !Cursor.failed(); ++I) {
    auto Type = Cursor.read<uint32_t>();
    Info.PmuByType[Type] = readString(Cursor);
  }
  return !Cursor.failed();
}

static bool parseNotes(Bytes Body, RecordingInfo &Info) {
  ByteCursor Cursor(Body);
  auto Count = Cursor.read<uint32_t>();
  for (uint32_t I = 0; I < Count && !Cursor.failed(); ++I) {
    std::string Key = readString(Cursor);
    Info.Notes[Key] = readString(Cursor);
  }
  return !Cursor.failed();
}

using Parser = bool (*)(Bytes, RecordingInfo &);

static Parser parserFor(uint64_t Number) {
  switch (Number) {
  case uint64_t(perf::Feature::BuildIds):
    return parseBuildIds;
  case uint64_t(perf::Feature::EventDescriptions):
    return parseEventNames;
  case uint64_t(perf::Feature::PmuMappings):
    return parsePmuMappings;
  case uint64_t(perf::Feature::Notes):
    return parseNotes;
  default:
    return nullptr;
  }
}

bool isFeatureUsed(uint64_t Number) { return parserFor(Number); }

bool parseFeature(uint64_t Number, Bytes Body, RecordingInfo &Info) {
  Parser Parse = parserFor(Number);
  return !Parse || Parse(Body, Info);
}

} // namespace zbrs
