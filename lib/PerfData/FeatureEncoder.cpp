//===- FeatureEncoder.cpp - Write the feature sections --------------------===//

#include "FeatureEncoder.h"

#include "Encoding.h"

namespace zbrs::perf {

using FeatureBodies = std::map<Feature, std::string>;

static void putString(std::string &Out, StringRef Text) {
  put(Out, uint32_t(paddedSize(Text)));
  putPadded(Out, Text);
}

static void putPairs(std::string &Out, const auto &Pairs) {
  put(Out, uint32_t(Pairs.size()));
  for (const auto &[Key, Value] : Pairs) {
    putString(Out, Key);
    putString(Out, Value);
  }
}

static void encodeEvents(const std::vector<EventDescription> &Events,
                         FeatureBodies &Bodies) {
  std::string &Out = Bodies[Feature::EventDescriptions];
  put(Out, uint32_t(Events.size()), AttrSize);
  for (const EventDescription &Event : Events) {
    // perf finds the event by its first id, and all would not fit in a record.
    auto Ids = std::span(Event.Ids).first(Event.Ids.empty() ? 0 : 1);
    putAttr(Out, Event.Attr);
    put(Out, uint32_t(Ids.size()));
    putString(Out, Event.Name);
    putIds(Out, Ids);
    if (Event.Attr.sample_type & PERF_SAMPLE_BRANCH_STACK)
      Bodies.try_emplace(Feature::BranchStack);
  }
}

static void encodePmus(const std::vector<PmuDescription> &Pmus,
                       FeatureBodies &Bodies) {
  std::string &Mappings = Bodies[Feature::PmuMappings];
  put(Mappings, uint32_t(Pmus.size()));
  std::string Others;
  uint32_t OtherCount = 0;
  for (const PmuDescription &Pmu : Pmus) {
    put(Mappings, Pmu.Type);
    putString(Mappings, Pmu.Name);
    if (Pmu.Capabilities.empty())
      continue;
    if (Pmu.Name == "cpu") {
      putPairs(Bodies[Feature::CpuPmuCaps], Pmu.Capabilities);
      continue;
    }
    putPairs(Others, Pmu.Capabilities);
    putString(Others, Pmu.Name);
    ++OtherCount;
  }
  if (OtherCount) {
    put(Bodies[Feature::PmuCaps], OtherCount);
    Bodies[Feature::PmuCaps] += Others;
  }
}

FeatureBodies encodeFeatures(const Metadata &About,
                             const std::vector<EventDescription> &Events) {
  FeatureBodies Bodies;
  putString(Bodies[Feature::OsRelease], About.OsRelease);
  putString(Bodies[Feature::Arch], About.Arch);
  if (About.ConfiguredCpus)
    put(Bodies[Feature::CpuCounts], About.ConfiguredCpus, About.OnlineCpus);
  if (!About.CpuId.empty())
    putString(Bodies[Feature::CpuId], About.CpuId);

  std::string &Words = Bodies[Feature::CommandLine];
  put(Words, uint32_t(About.CommandLine.size()));
  for (StringRef Word : About.CommandLine)
    putString(Words, Word);

  encodeEvents(Events, Bodies);
  if (!About.Pmus.empty())
    encodePmus(About.Pmus, Bodies);
  putPairs(Bodies[Feature::Notes], About.Notes);
  return Bodies;
}

std::string encodeBuildId(StringRef Path, const BuildId &Id, uint16_t Mode) {
  constexpr size_t PathOffset = 36;
  constexpr int32_t HostPid = -1;
  std::string Out;
  put(Out,
      perf_event_header{0, uint16_t(Mode | MiscBuildIdSize),
                        uint16_t(PathOffset + paddedSize(Path))},
      HostPid);
  putBuildId(Out, Id);
  put(Out, uint32_t(Id.bytes().size()));
  putPadded(Out, Path);
  return Out;
}

void putFeatureRecord(std::string &Out, Feature Bit, StringRef Body) {
  size_t Size = llvm::alignTo(
      sizeof(perf_event_header) + sizeof(uint64_t) + Body.size(), 8);
  if (Size > UINT16_MAX)
    return;
  size_t End = Out.size() + Size;
  put(Out, perf_event_header{RecordFeature, 0, uint16_t(Size)}, uint64_t(Bit));
  Out += Body;
  Out.resize(End);
}

bool describesHardware(Feature Bit) {
  return Bit == Feature::CpuId || Bit == Feature::PmuMappings ||
         Bit == Feature::CpuPmuCaps || Bit == Feature::PmuCaps;
}

} // namespace zbrs::perf
