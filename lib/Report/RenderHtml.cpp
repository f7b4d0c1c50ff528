//===- RenderHtml.cpp - A binary's report as a web page -------------------===//
//
// All the content is in the markup. The script only sorts the tables, so the
// page can be read where scripts are blocked, as on many CI servers.
//
//===----------------------------------------------------------------------===//

#include "zbrs/Report/RenderHtml.h"

#include "HtmlAssets.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/Path.h"

#include <algorithm>
#include <cmath>

namespace zbrs {
namespace {

/// Report.css has a colour for each level, and one for no weight at all.
constexpr int HeatLevels = 8;

/// Makes \p Raw fit for an element's text and for a quoted attribute.
std::string htmlText(StringRef Raw) {
  std::string Unicode =
      llvm::json::isUTF8(Raw) ? Raw.str() : llvm::json::fixUTF8(Raw);
  std::string Text;
  llvm::raw_string_ostream OS(Text);
  for (char Letter : Unicode) {
    if (llvm::isASCII(Letter) && !llvm::isPrint(Letter))
      OS << "\\x" << llvm::toHex(StringRef(&Letter, 1));
    else
      llvm::printHTMLEscaped(StringRef(&Letter, 1), OS);
  }
  return Text;
}

std::string htmlCount(uint64_t Count) { return formatv("{0:N}", Count); }
std::string htmlShare(double Share) { return formatv("{0:F1}%", 100 * Share); }
std::string htmlHex(uint64_t Value) { return formatv("{0:x}", Value); }

std::string htmlSize(uint64_t Size) {
  if (Size < 1 << 10)
    return formatv("{0} bytes", Size);
  if (Size < 1 << 20)
    return formatv("{0:F0} KiB", Size / 0x1p10);
  return formatv("{0:F1} MiB", Size / 0x1p20);
}

/// Shows the file's name, and its whole path under the pointer.
std::string htmlPlace(const SourcePlace &Place) {
  return formatv(R"(<span title="{0}">{1}{2}</span>)", htmlText(Place.File),
                 htmlText(llvm::sys::path::filename(Place.File)),
                 Place.Line ? ":" + std::to_string(Place.Line) : "");
}

std::string htmlInlining(const std::vector<SourcePlace> &Chain) {
  std::string Markup = Chain.empty() ? "" : htmlPlace(Chain.front());
  for (size_t Outer = 1; Outer < Chain.size(); ++Outer)
    Markup +=
        formatv("<small>{0}, inlined at {1}</small>",
                htmlText(Chain[Outer - 1].Function), htmlPlace(Chain[Outer]));
  return Markup;
}

/// Weights span orders of magnitude, so the scale is logarithmic.
int heatLevel(uint64_t Weight, uint64_t Hottest) {
  if (!Weight)
    return 0;
  double Share = std::log1p(Weight) / std::log1p(Hottest);
  return std::clamp(int(std::ceil(Share * HeatLevels)), 1, HeatLevels);
}

class HtmlPage {
public:
  HtmlPage(const BinaryReport &Report, raw_ostream &OS)
      : Report(Report), OS(OS),
        Unit(Report.HasIpSamples ? "samples" : "edges") {}

  void write();

private:
  void writeVerdict();
  void writeHeat();
  void writeCell(const SectionHeat &Section, size_t Index, uint64_t Hottest);
  void writeFunctions();
  void writeBranches();
  void writeBranch(const HotBranch &Branch, bool HasSources);

  void heading(StringRef Title, StringRef Attributes = "") {
    OS << "<th" << Attributes << "><button>" << Title << "</button></th>";
  }
  void numberHeading(StringRef Title, bool IsSorted = false) {
    heading(Title, IsSorted ? R"( class="number" aria-sort="descending")"
                            : R"( class="number")");
  }
  void numberCell(uint64_t Key, StringRef Markup) {
    OS << R"(<td class="number" data-key=")" << Key << "\">" << Markup
       << "</td>";
  }
  void countCell(uint64_t Count) { numberCell(Count, htmlCount(Count)); }
  void shareCell(double Share) {
    numberCell(
        std::llround(Share * 1e12),
        formatv(R"({0}<span class="bar"><i style="width:{0}"></i></span>)",
                htmlShare(Share))
            .str());
  }
  void emptyCell() { OS << "<td></td>"; }

  const BinaryReport &Report;
  raw_ostream &OS;
  StringRef Unit;
};

void HtmlPage::writeVerdict() {
  const Verdict &Judged = Report.Quality;
  OS << R"(<section class="verdict" data-amount=")" << nameOf(Judged.Data)
     << R"("><h2>Amount of data: <b>)" << nameOf(Judged.Data)
     << "</b></h2>\n<p>" << htmlText(Judged.Explanation) << "</p>\n<dl>";
  auto Figure = [&](StringRef Name, StringRef Value) {
    OS << "<div><dt>" << htmlText(Name) << "</dt><dd>" << Value
       << "</dd></div>\n";
  };
  if (Judged.Samples)
    Figure("samples", htmlCount(*Judged.Samples));
  if (Judged.Unseen)
    Figure("on unseen edges", htmlShare(*Judged.Unseen));
  if (Judged.ShareInside)
    Figure("inside the binary", htmlShare(*Judged.ShareInside));
  if (Judged.LostRecords)
    Figure("lost records", htmlCount(*Judged.LostRecords));
  Figure((Unit + " counted").str(), htmlCount(Report.TotalWeight));
  Figure("functions seen", htmlCount(Report.SampledFunctions));
  OS << "</dl>\n";
  for (const auto &[What, Count] : Judged.Dropped)
    OS << R"(<p class="note">Left out: )" << htmlCount(Count) << ' '
       << htmlText(What) << "</p>\n";
  OS << "</section>\n";
}

void HtmlPage::writeCell(const SectionHeat &Section, size_t Index,
                         uint64_t Hottest) {
  uint64_t Weight = Section.Cells[Index];
  if (!Weight) {
    OS << "<i></i>";
    return;
  }
  uint64_t Start = raw(Section.Start) + Index * Section.CellSize;
  OS << R"(<i class="h)" << heatLevel(Weight, Hottest) << R"(" title=")" << Unit
     << " at " << htmlHex(Start) << ": " << htmlCount(Weight);
  auto Owner = std::ranges::find_if(Report.Functions, [&](const auto &Hot) {
    return raw(Hot.Address) < Start + Section.CellSize &&
           Start < raw(Hot.Address) + Hot.Size;
  });
  constexpr size_t MaxNameSize = 200;
  if (Owner != Report.Functions.end())
    OS << "&#10;" << htmlText(StringRef(Owner->Name).take_front(MaxNameSize));
  OS << "\"></i>\n";
}

void HtmlPage::writeHeat() {
  uint64_t Hottest = 0;
  for (const SectionHeat &Section : Report.Heat)
    for (uint64_t Weight : Section.Cells)
      Hottest = std::max(Hottest, Weight);
  if (!Hottest)
    return;
  OS << R"(<section><h2>Heat map</h2><p class="legend">none <i></i> 1 )";
  for (int Level = 1; Level <= HeatLevels; ++Level)
    OS << R"(<i class="h)" << Level << R"("></i>)";
  OS << ' ' << htmlCount(Hottest) << ' ' << Unit << " (logarithmic)</p>\n";
  for (const SectionHeat &Section : Report.Heat) {
    OS << R"(<p class="note"><code>)" << htmlText(Section.Name) << "</code> "
       << htmlSize(Section.Size) << " from " << htmlHex(raw(Section.Start))
       << ", " << htmlSize(Section.CellSize)
       << " a cell</p>\n<div class=\"heat\">";
    for (size_t Index = 0; Index < Section.Cells.size(); ++Index)
      writeCell(Section, Index, Hottest);
    OS << "</div>\n";
  }
  OS << "</section>\n";
}

void HtmlPage::writeFunctions() {
  if (Report.Functions.empty())
    return;
  bool HasSources =
      std::ranges::any_of(Report.Functions, [](const HotFunction &Hot) {
        return Hot.Source.has_value();
      });
  OS << R"(<section><h2>Hottest functions</h2><div class="scroll"><table>)"
     << "<thead><tr>";
  numberHeading("Share", /*IsSorted=*/true);
  numberHeading(Report.HasIpSamples ? "Samples" : "Edges");
  heading("Function");
  if (HasSources)
    heading("Source");
  numberHeading("Bytes");
  numberHeading("Address");
  OS << "</tr></thead><tbody>\n";
  for (const HotFunction &Hot : Report.Functions) {
    OS << "<tr>";
    shareCell(double(Hot.Weight) / std::max<uint64_t>(Report.TotalWeight, 1));
    countCell(Hot.Weight);
    OS << R"(<td class="name" title=")" << htmlText(Hot.Symbol) << "\">"
       << htmlText(Hot.Name) << "</td>";
    if (HasSources)
      OS << "<td>" << (Hot.Source ? htmlPlace(*Hot.Source) : "") << "</td>";
    countCell(Hot.Size);
    numberCell(raw(Hot.Address), htmlHex(raw(Hot.Address)));
    OS << "</tr>\n";
  }
  OS << "</tbody></table></div></section>\n";
}

void HtmlPage::writeBranch(const HotBranch &Branch, bool HasSources) {
  OS << "<tr>";
  countCell(Branch.Executions);
  if (Branch.TakenRatio)
    shareCell(*Branch.TakenRatio);
  else
    emptyCell();
  if (Report.HasMispredicts && Branch.Mispredicted)
    countCell(*Branch.Mispredicted);
  else if (Report.HasMispredicts)
    emptyCell();
  OS << "<td>" << nameOf(Branch.Kind) << R"(</td><td class="name">)"
     << htmlText(Branch.Function) << '+' << htmlHex(Branch.Offset) << "</td>";
  if (HasSources)
    OS << "<td>" << htmlInlining(Branch.Inlining) << "</td>";
  numberCell(raw(Branch.Address), htmlHex(raw(Branch.Address)));
  OS << "</tr>\n";
}

void HtmlPage::writeBranches() {
  if (Report.Branches.empty())
    return;
  bool HasSources =
      std::ranges::any_of(Report.Branches, [](const HotBranch &Hot) {
        return !Hot.Inlining.empty();
      });
  OS << R"(<section><h2>Hottest branches</h2><div class="scroll"><table>)"
     << "<thead><tr>";
  numberHeading("Executions", /*IsSorted=*/true);
  numberHeading("Taken");
  if (Report.HasMispredicts)
    numberHeading("Mispredicted");
  heading("Kind");
  heading("Place");
  if (HasSources)
    heading("Source");
  numberHeading("Address");
  OS << "</tr></thead><tbody>\n";
  for (const HotBranch &Branch : Report.Branches)
    writeBranch(Branch, HasSources);
  OS << "</tbody></table></div></section>\n";
}

void HtmlPage::write() {
  std::string Title = htmlText(llvm::sys::path::filename(Report.BinaryPath));
  OS << R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; )"
     << R"(style-src 'unsafe-inline'; script-src 'unsafe-inline'">)"
     << "\n<title>" << Title << " - zbrs report</title>\n<style>\n"
     << HtmlStyle << "</style></head><body>\n<header><h1>" << Title
     << R"(</h1><p class="note"><code>)" << htmlText(Report.InputPath)
     << "</code> " << htmlText(Report.Quality.Source) << "</p></header>\n";
  writeVerdict();
  writeHeat();
  writeFunctions();
  writeBranches();
  OS << "<script>\n" << HtmlScript << "</script></body></html>\n";
}

} // namespace

void renderHtml(const BinaryReport &Report, raw_ostream &OS) {
  HtmlPage(Report, OS).write();
}

} // namespace zbrs
