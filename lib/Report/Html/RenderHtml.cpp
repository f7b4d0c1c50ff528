//===- RenderHtml.cpp - A binary's report as a web page -------------------===//
//
// All the content is in the markup. The script only sorts and searches, so the
// page can be read where scripts are blocked, as on many CI servers.
//
//===----------------------------------------------------------------------===//

#include "zbrs/Report/RenderHtml.h"

#include "HtmlAssets.h"
#include "Sections.h"

#include "llvm/Support/Path.h"

namespace zbrs {

static void writeVerdict(const BinaryReport &Report, raw_ostream &OS) {
  const Verdict &Judged = Report.Quality;
  OS << R"(<section class="verdict" data-amount=")"
     << nameOf(Judged.Amount.Data) << R"("><h2>Amount of data: <b>)"
     << nameOf(Judged.Amount.Data) << "</b></h2>\n<p>"
     << htmlText(Judged.Amount.Explanation) << "</p>\n<dl>";
  auto Figure = [&](StringRef Name, StringRef Value) {
    OS << "<div><dt>" << htmlText(Name) << "</dt><dd>" << Value
       << "</dd></div>\n";
  };
  if (Judged.Lookaheads)
    Figure("look-aheads", htmlCount(*Judged.Lookaheads));
  else if (Judged.Samples)
    Figure("samples", htmlCount(*Judged.Samples));
  if (Judged.Amount.Unseen)
    Figure("on unseen edges", htmlShare(*Judged.Amount.Unseen));
  if (Judged.ShareInside)
    Figure("inside the binary", htmlShare(*Judged.ShareInside));
  if (Judged.LostRecords)
    Figure("lost records", htmlCount(*Judged.LostRecords));
  Figure("functions seen", htmlCount(Report.SampledFunctions));
  OS << "</dl>\n";
  for (const std::string &Line : Judged.describeBuilds())
    OS << R"(<p class="note">)" << htmlText(Line) << "</p>\n";
  for (const auto &[What, Count] : Judged.Dropped)
    OS << R"(<p class="note">Left out: )" << htmlCount(Count) << ' '
       << htmlText(What) << "</p>\n";
  OS << "</section>\n";
}

static void writeHeader(const BinaryReport &Report, StringRef Title,
                        raw_ostream &OS) {
  OS << "<header><h1>" << Title << R"(</h1><p class="note"><code>)"
     << htmlText(Report.InputPath) << "</code> "
     << htmlText(Report.Quality.Source) << "</p>";
  auto Line = [&](StringRef Name, StringRef Value) {
    if (!Value.empty())
      OS << R"(<p class="note">)" << Name << ": <code>" << htmlText(Value)
         << "</code></p>";
  };
  Line("Build id", Report.BinaryId);
  if (Report.Rewritten) {
    Line("Trained on", Report.Rewritten->Workload);
    Line("llvm-bolt's flags", Report.Rewritten->Moves.BoltFlags);
  }
  OS << "</header>\n";
}

static void writeNextSteps(std::span<const std::string> Steps,
                           raw_ostream &OS) {
  if (Steps.empty())
    return;
  OS << "<section><h2>Next steps</h2><ol>\n";
  for (const std::string &Step : Steps)
    OS << "<li>" << htmlText(Step) << "</li>\n";
  OS << "</ol></section>\n";
}

void renderHtml(const BinaryReport &Report, raw_ostream &OS) {
  std::string Title = htmlText(llvm::sys::path::filename(Report.BinaryPath));
  OS << R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; )"
     << R"(style-src 'unsafe-inline'; script-src 'unsafe-inline'">)"
     << "\n<title>" << Title << " - zbrs report</title>\n<style>\n"
     << HtmlStyle << "</style></head><body>\n";
  writeHeader(Report, Title, OS);
  if (Report.Rewritten)
    writeRewritingSection(*Report.Rewritten, OS);
  writeVerdict(Report, OS);
  if (!Report.Layout.Spread.empty()) {
    writeFootprintSection(Report, OS);
    writeHeatSection(Report, OS);
  }
  FunctionLinks Links(Report);
  writeFunctionSection(Report, Links, OS);
  if (!Report.Branches.empty())
    writeBranchSection(Report, Links, OS);
  if (Report.Rewritten)
    writeNextSteps(Report.Rewritten->NextSteps, OS);
  OS << "<script>\n" << HtmlScript << "</script></body></html>\n";
}

} // namespace zbrs
