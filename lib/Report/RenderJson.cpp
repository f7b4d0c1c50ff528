//===- RenderJson.cpp - Reports as JSON -----------------------------------===//

#include "zbrs/Report/Render.h"

#include "llvm/Support/JSON.h"

namespace zbrs {

namespace json = llvm::json;

static std::string asUnicode(StringRef Name) {
  return json::isUTF8(Name) ? Name.str() : json::fixUTF8(Name);
}

static void writeCounts(json::OStream &Json, const auto &Counted) {
  Json.attribute("samples", Counted.Samples);
  Json.attribute("branch_entries", Counted.BranchEntries);
}

void renderJson(const Overview &Report, raw_ostream &OS) {
  json::OStream Json(OS, /*IndentSize=*/2);
  Json.object([&] {
    writeCounts(Json, Report);
    Json.attribute("kernel_samples", Report.KernelSamples);
    Json.attribute("lost_records", Report.LostRecords);
    Json.attributeArray("events", [&] {
      for (const Overview::Event &Event : Report.Events)
        Json.object([&] {
          Json.attribute("name", asUnicode(Event.Name));
          writeCounts(Json, Event);
        });
    });
    Json.attributeArray("objects", [&] {
      for (const Overview::Object &Object : Report.Objects)
        Json.object([&] {
          Json.attribute("path", asUnicode(Object.Path));
          Json.attribute("build_id", Object.Id.empty()
                                         ? json::Value(nullptr)
                                         : json::Value(Object.Id.toHex()));
          writeCounts(Json, Object);
        });
    });
  });
  OS << '\n';
}

/// As text, because many readers of JSON round large numbers.
static std::string spellAddress(LinkAddress Address) {
  return formatv("{0:x}", raw(Address));
}

static json::Value placeAsJson(const SourcePlace &Place) {
  return json::Object{{"function", asUnicode(Place.Function)},
                      {"file", asUnicode(Place.File)},
                      {"line", Place.Line}};
}

static void writeVerdict(json::OStream &Json, const Verdict &Quality) {
  Json.attribute("source", asUnicode(Quality.Source));
  Json.attribute("data", nameOf(Quality.Data));
  Json.attribute("explanation", Quality.Explanation);
  Json.attribute("unseen", Quality.Unseen);
  Json.attribute("times_needed", Quality.TimesNeeded);
  Json.attribute("half_overlap", Quality.HalfOverlap);
  Json.attribute("samples", Quality.Samples);
  Json.attribute("lost_records", Quality.LostRecords);
  Json.attribute("share_inside", Quality.ShareInside);
  Json.attributeObject("left_out", [&] {
    for (const auto &[What, Count] : Quality.Dropped)
      Json.attribute(What, Count);
  });
}

static void writeFunction(json::OStream &Json, const HotFunction &Hot) {
  Json.attribute("name", asUnicode(Hot.Name));
  Json.attribute("symbol", asUnicode(Hot.Symbol));
  Json.attribute("address", spellAddress(Hot.Address));
  Json.attribute("size", Hot.Size);
  Json.attribute("weight", Hot.Weight);
  Json.attribute("source", Hot.Source ? placeAsJson(*Hot.Source) : nullptr);
}

static void writeBranch(json::OStream &Json, const HotBranch &Hot) {
  Json.attribute("function", asUnicode(Hot.Function));
  Json.attribute("offset", Hot.Offset);
  Json.attribute("address", spellAddress(Hot.Address));
  Json.attribute("kind", nameOf(Hot.Kind));
  Json.attribute("executions", Hot.Executions);
  Json.attribute("taken", Hot.Taken);
  Json.attribute("taken_ratio", Hot.TakenRatio);
  Json.attribute("mispredicted", Hot.Mispredicted);
  Json.attributeArray("inlining", [&] {
    for (const SourcePlace &Frame : Hot.Inlining)
      Json.value(placeAsJson(Frame));
  });
}

void renderJson(const BinaryReport &Report, raw_ostream &OS) {
  json::OStream Json(OS, /*IndentSize=*/2);
  Json.object([&] {
    Json.attribute("binary", asUnicode(Report.BinaryPath));
    Json.attribute("input", asUnicode(Report.InputPath));
    Json.attributeObject("verdict",
                         [&] { writeVerdict(Json, Report.Quality); });
    Json.attribute("unit", Report.HasIpSamples ? "samples" : "edges");
    Json.attribute("total_weight", Report.TotalWeight);
    Json.attribute("sampled_functions", uint64_t(Report.SampledFunctions));
    Json.attributeArray("functions", [&] {
      for (const HotFunction &Hot : Report.Functions)
        Json.object([&] { writeFunction(Json, Hot); });
    });
    Json.attributeArray("branches", [&] {
      for (const HotBranch &Hot : Report.Branches)
        Json.object([&] { writeBranch(Json, Hot); });
    });
  });
  OS << '\n';
}

void renderJson(const ProfileDiff &Diff, raw_ostream &OS) {
  json::OStream Json(OS, /*IndentSize=*/2);
  Json.object([&] {
    Json.attribute("first", asUnicode(Diff.FirstPath));
    Json.attribute("second", asUnicode(Diff.SecondPath));
    Json.attribute("unit", Diff.HasIpSamples ? "samples" : "edges");
    Json.attribute("overlap", Diff.Overlap);
    Json.attributeArray("functions", [&] {
      for (const ProfileDiff::Movement &Moved : Diff.Functions)
        Json.object([&] {
          Json.attribute("name", asUnicode(Moved.Name));
          Json.attribute("symbol", asUnicode(Moved.Symbol));
          Json.attribute("first", Moved.First);
          Json.attribute("second", Moved.Second);
        });
    });
  });
  OS << '\n';
}

} // namespace zbrs
