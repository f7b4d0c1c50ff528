//===- RenderJson.cpp - Reports as JSON -----------------------------------===//

#include "zbrs/Report/Render.h"
#include "zbrs/Support/Json.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/JSON.h"

namespace zbrs {

namespace json = llvm::json;

static void writeCounts(json::OStream &Json, const auto &Counted) {
  Json.attribute("samples", Counted.Samples);
  Json.attribute("branch_entries", Counted.BranchEntries);
}

void renderJson(const Overview &Report, raw_ostream &OS) {
  json::OStream Json(OS, /*IndentSize=*/2);
  Json.object([&] {
    writeCounts(Json, Report);
    Json.attribute("look_aheads", Report.Lookaheads);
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
  return json::Object{{"function", asUnicode(Place.Function.Whole)},
                      {"file", asUnicode(Place.File)},
                      {"line", Place.Line}};
}

static void writeVerdict(json::OStream &Json, const Verdict &Quality) {
  Json.attribute("source", asUnicode(Quality.Source));
  Json.attribute("data", nameOf(Quality.Amount.Data));
  Json.attribute("explanation", Quality.Amount.Explanation);
  Json.attribute("unseen", Quality.Amount.Unseen);
  Json.attribute("times_needed", Quality.Amount.TimesNeeded);
  Json.attribute("half_overlap", Quality.Amount.HalfOverlap);
  Json.attribute("samples", Quality.Samples);
  Json.attribute("look_aheads", Quality.Lookaheads);
  Json.attribute("lost_records", Quality.LostRecords);
  Json.attribute("share_inside", Quality.ShareInside);
  Json.attributeArray("builds", [&] {
    for (const auto &[Name, Exact, Inferred, Lost, IsCarried] : Quality.Builds)
      Json.value(json::Object{
          {"name", Name.empty() ? nullptr : json::Value(asUnicode(Name))},
          {"exact", Exact},
          {"inferred", Inferred},
          {"lost", Lost}});
  });
  Json.attributeObject("left_out", [&] {
    for (const auto &[What, Count] : Quality.Dropped)
      Json.attribute(What, Count);
  });
}

static void writeObjects(json::OStream &Json, StringRef Key, const auto &Items,
                         auto Write) {
  Json.attributeArray(Key, [&] {
    for (const auto &Item : Items)
      Json.object([&] { Write(Json, Item); });
  });
}

static void writeName(json::OStream &Json, const FunctionName &Name) {
  Json.attribute("name", asUnicode(Name.Whole));
  Json.attribute("short_name", asUnicode(Name.Short));
  Json.attribute("symbol", asUnicode(Name.Symbol));
}

static json::Value footprintAsJson(const Footprint &Spread) {
  json::Object Sizes;
  for (auto [Index, Percent] : llvm::enumerate(Footprint::Percents)) {
    Sizes[formatv("lines_{0}", Percent).str()] = Spread.Lines[Index];
    Sizes[formatv("pages_{0}", Percent).str()] = Spread.Pages[Index];
  }
  return Sizes;
}

static json::Value layoutAsJson(const BinaryReport &Report) {
  if (Report.Layout.Spread.empty())
    return nullptr;
  std::optional<Outlook> Guess = Report.outlook();
  return json::Object{
      {"now", footprintAsJson(Report.Layout.Spread)},
      {"packed", footprintAsJson(Report.Packed)},
      {"taken_share", Report.Layout.TakenShare},
      {"likely_to_pay", Guess ? json::Value(Guess->IsLikelyToPay) : nullptr},
      {"explanation", Guess ? json::Value(Guess->Explanation) : nullptr}};
}

static json::Value nameAsJson(const CallPartner &Other) {
  return Other.Address ? json::Value(asUnicode(Other.Name.Whole)) : nullptr;
}

static void writePartner(json::OStream &Json, const CallPartner &Other) {
  Json.attribute("name", nameAsJson(Other));
  Json.attribute("address", Other.Address
                                ? json::Value(spellAddress(*Other.Address))
                                : nullptr);
  Json.attribute("calls", Other.Count);
}

static void writeInstruction(json::OStream &Json,
                             const ListedInstruction &Inst) {
  Json.attribute("offset", Inst.Offset);
  Json.attribute("text", Inst.Text);
  Json.attribute("target", Inst.Callee ? nameAsJson(*Inst.Callee)
                                       : json::Value(Inst.LocalTarget));
  Json.attribute("taken_ratio", Inst.TakenRatio);
  Json.attribute("source", Inst.Source ? placeAsJson(*Inst.Source) : nullptr);
  if (!Inst.SourceText.empty())
    Json.attribute("source_text", asUnicode(Inst.SourceText));
}

static void writeBlock(json::OStream &Json, const ListedBlock &Block) {
  Json.attribute("offset", Block.Offset);
  Json.attribute("size", Block.Size);
  Json.attribute("count", Block.Count);
  writeObjects(Json, "code", Block.Code, writeInstruction);
}

static void writeFunction(json::OStream &Json, const HotFunction &Hot) {
  writeName(Json, Hot.Name);
  Json.attribute("address", spellAddress(Hot.Address));
  Json.attribute("size", Hot.Size);
  Json.attribute("weight", Hot.Weight);
  Json.attribute("source", Hot.Source ? placeAsJson(*Hot.Source) : nullptr);
  if (Hot.Blocks.empty())
    return;
  writeObjects(Json, "callers", Hot.Callers.Hottest, writePartner);
  writeObjects(Json, "callees", Hot.Callees.Hottest, writePartner);
  writeObjects(Json, "blocks", Hot.Blocks, writeBlock);
}

static void writeBranch(json::OStream &Json, const HotBranch &Hot) {
  Json.attribute("function", asUnicode(Hot.Function.Whole));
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
    Json.attribute("footprint", layoutAsJson(Report));
    writeObjects(Json, "functions", Report.Functions, writeFunction);
    writeObjects(Json, "branches", Report.Branches, writeBranch);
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
          writeName(Json, Moved.Name);
          Json.attribute("first", Moved.First);
          Json.attribute("second", Moved.Second);
        });
    });
  });
  OS << '\n';
}

} // namespace zbrs
