//===- LayoutSections.cpp - Footprints, heat maps and what BOLT did -------===//

#include "Sections.h"

#include "zbrs/Support/Failure.h"

#include "llvm/ADT/STLExtras.h"

#include <cmath>

namespace zbrs {

/// Report.css has a colour for each level, and one for no weight at all.
constexpr int HeatLevels = 8;

static const CodeLayout *findAfter(const BinaryReport &Report) {
  return Report.Rewritten && Report.Rewritten->After ? &*Report.Rewritten->After
                                                     : nullptr;
}

static void writeFunctionList(StringRef Title,
                              std::span<const ListedFunction> Functions,
                              raw_ostream &OS) {
  if (Functions.empty())
    return;
  OS << "<h3>" << Title
     << R"(</h3><div class="scroll"><table><thead><tr><th class="number">Of the profile</th>)"
        "<th>Function</th><th>Why</th></tr></thead><tbody>\n";
  for (const auto &[Name, Share, Reason] : Functions)
    OS << R"(<tr><td class="number">)"
       << (Share < 0.001 ? "&lt;0.1%" : htmlShare(Share))
       << R"(</td><td class="name">)" << htmlName(Name)
       << R"(</td><td class="prose">)" << htmlText(Reason) << "</td></tr>\n";
  OS << R"(</tbody></table></div><p class="note">Unlike the shares below, )"
        "these count a call for both of its functions.</p>";
}

void writeRewritingSection(const Rewriting &Rewritten, raw_ostream &OS) {
  const Coverage &Moves = Rewritten.Moves;
  OS << "<section><h2>What llvm-bolt did</h2>\n<p>It moved "
     << htmlCount(Moves.MovedFunctions)
     << (Moves.MovedFunctions == 1 ? " function" : " functions") << ", with "
     << htmlShare(Moves.MovedShare)
     << " of the profile, and laid out the blocks of "
     << htmlCount(Moves.LaidOutFunctions) << ", with "
     << htmlShare(Moves.LaidOutShare) << ". It wrote <code>"
     << htmlText(Rewritten.OutputPath) << "</code>, of "
     << htmlSize(Moves.SizeAfter) << ". The original has "
     << htmlSize(Moves.SizeBefore) << ". Stripped, they have about "
     << htmlSize(Moves.StrippedAfter) << " and "
     << htmlSize(Moves.StrippedBefore)
     << ", as the old code stays in the file.</p>\n<p>Proven to behave as "
        "before: "
     << htmlCount(Moves.ProvenFunctions) << " of the "
     << htmlCount(Moves.ProvenFunctions + Moves.UnprovenFunctions)
     << " functions that have a new place, with "
     << htmlCount(Moves.ProvenInstructions) << " instructions.</p>\n";
  for (const auto &[What, Result] : Rewritten.Timings)
    OS << "<p><b>Measured, " << htmlText(What) << ":</b> " << htmlText(Result)
       << "</p>\n";
  if (Rewritten.Timings.empty())
    OS << R"(<p class="note">No speed-up has been measured.</p>)";
  writeFunctionList("Left alone", Moves.Unmoved, OS);
  writeFunctionList("Moved, but not laid out", Moves.OnlyMoved, OS);
  writeFunctionList("Not proven", Moves.Unproven, OS);
  OS << "</section>\n";
}

void writeFootprintSection(const BinaryReport &Report, raw_ostream &OS) {
  const CodeLayout *After = findAfter(Report);
  CodeLayout Packed{Report.Packed};
  std::vector<std::pair<StringRef, const CodeLayout *>> Columns = {
      {After ? "Before" : "Now", &Report.Layout}, {"If packed", &Packed}};
  if (After)
    Columns.insert(Columns.begin() + 1, {"After", After});
  auto Cell = [&](StringRef Text, double Share) {
    OS << R"(<td class="number">)" << Text << htmlBar(Share) << "</td>";
  };
  auto Rows = [&](StringRef What, std::array<uint64_t, 2> Footprint::*Sizes) {
    for (auto [Index, Percent] : llvm::enumerate(Footprint::Percents)) {
      uint64_t Most = 1;
      for (auto [Title, Layout] : Columns)
        Most = std::max(Most, (Layout->Spread.*Sizes)[Index]);
      OS << "<tr><td>" << What << " with " << Percent
         << "% of the execution</td>";
      for (auto [Title, Layout] : Columns) {
        uint64_t Size = (Layout->Spread.*Sizes)[Index];
        Cell(htmlCount(Size), double(Size) / double(Most));
      }
      OS << "</tr>\n";
    }
  };

  OS << "<section><h2>Footprint</h2>\n";
  if (std::optional<Outlook> Guess = Report.outlook())
    OS << "<p>" << htmlText(Guess->Explanation) << "</p>\n";
  OS << R"(<table class="footprint"><thead><tr><th></th>)";
  for (auto [Title, Layout] : Columns)
    OS << R"(<th class="number">)" << Title << "</th>";
  OS << "</tr></thead><tbody>\n";
  Rows("Cache lines", &Footprint::Lines);
  Rows("Pages", &Footprint::Pages);
  if (Report.Layout.TakenShare) {
    OS << "<tr><td>Conditional branches taken</td>";
    for (auto [Title, Layout] : Columns)
      if (std::optional<double> Share = Layout->TakenShare)
        Cell(htmlShare(*Share), *Share);
      else
        OS << "<td></td>";
    OS << "</tr>\n";
  }
  OS << R"(</tbody></table><p class="note">A line has 64 bytes, and a page 4 KiB. )"
        "Packed means the executed blocks side by side, hottest first, which "
        "llvm-bolt only approaches."
     << (After ? " After is the same profile, laid over the new addresses."
               : "")
     << "</p></section>\n";
}

/// Weights span orders of magnitude, so the scale is logarithmic.
static int heatLevel(uint64_t Weight, uint64_t Hottest) {
  double Share = std::log1p(Weight) / std::log1p(Hottest);
  return std::clamp(int(std::ceil(Share * HeatLevels)), 1, HeatLevels);
}

static void writeHeat(const SectionHeat &Section, StringRef Unit,
                      uint64_t Hottest, raw_ostream &OS) {
  OS << R"(<p class="note"><code>)" << htmlText(Section.Name) << "</code> "
     << htmlSize(Section.Size) << " from " << htmlHex(raw(Section.Start))
     << ", " << htmlSize(Section.CellSize)
     << " a cell</p>\n<div class=\"heat\">";
  for (auto [Index, Cell] : llvm::enumerate(Section.Cells))
    if (Cell.Weight)
      OS << formatv(
                R"(<i class="h{0}" title="{1} at {2:x}: {3:N}&#10;{4}"></i>)",
                heatLevel(Cell.Weight, Hottest), Unit,
                raw(Section.Start) + Index * Section.CellSize, Cell.Weight,
                htmlText(Cell.Hottest))
         << '\n';
    else
      OS << "<i></i>";
  OS << "</div>\n";
}

void writeHeatSection(const BinaryReport &Report, raw_ostream &OS) {
  std::vector Layouts = {&Report.Layout};
  if (const CodeLayout *After = findAfter(Report))
    Layouts.push_back(After);
  uint64_t Hottest = 1;
  for (const CodeLayout *Layout : Layouts)
    for (const SectionHeat &Section : Layout->Heat)
      for (const SectionHeat::Cell &Cell : Section.Cells)
        Hottest = std::max(Hottest, Cell.Weight);

  StringRef Unit = Report.HasIpSamples ? "samples" : "instructions";
  OS << R"(<section><div class="title"><h2>Heat map</h2><p class="legend">none <i></i> 1 )";
  for (int Level = 1; Level <= HeatLevels; ++Level)
    OS << R"(<i class="h)" << Level << R"("></i>)";
  OS << ' ' << htmlCount(Hottest) << ' ' << Unit
     << " (logarithmic)</p></div>\n";
  for (const CodeLayout *Layout : Layouts) {
    if (Layouts.size() > 1)
      OS << (Layout == Layouts.front() ? "<h3>Before</h3>" : "<h3>After</h3>");
    for (const SectionHeat &Section : Layout->Heat)
      writeHeat(Section, Unit, Hottest, OS);
  }
  OS << "</section>\n";
}

} // namespace zbrs
