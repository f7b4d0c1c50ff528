//===- RenderJson.cpp - An overview as JSON -------------------------------===//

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

} // namespace zbrs
