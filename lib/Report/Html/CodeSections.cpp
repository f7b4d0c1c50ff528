//===- CodeSections.cpp - The functions and branches of a page ------------===//

#include "Sections.h"

#include "zbrs/Support/Failure.h"

#include "llvm/ADT/STLExtras.h"

#include <cmath>

namespace zbrs {

static std::string heading(StringRef Title, StringRef Attributes = "") {
  return formatv("<th{0}><button>{1}</button></th>", Attributes, Title);
}

static std::string numberHeading(StringRef Title, bool IsSorted = false) {
  return heading(Title, IsSorted ? R"( class="number" aria-sort="descending")"
                                 : R"( class="number")");
}

/// The script sorts by \p Key.
static std::string numberCell(uint64_t Key, StringRef Markup) {
  return formatv(R"(<td class="number" data-key="{0}">{1}</td>)", Key, Markup);
}

static std::string countCell(uint64_t Count) {
  return numberCell(Count, htmlCount(Count));
}

static std::string shareCell(std::optional<double> Share) {
  return Share ? numberCell(std::llround(*Share * 1e12),
                            htmlShare(*Share) + htmlBar(*Share))
               : "<td></td>";
}

static std::string addressCell(LinkAddress Address) {
  return numberCell(raw(Address), htmlHex(raw(Address)));
}

static std::string linkTo(const CallPartner &Other,
                          const FunctionLinks &Links) {
  return Other.Address ? Links.to(*Other.Address, Other.Name)
                       : "<em>another file</em>";
}

namespace {

/// Writes what a click on a function opens.
class FunctionPart {
public:
  FunctionPart(const HotFunction &Hot, const FunctionLinks &Links,
               raw_ostream &OS)
      : Hot(Hot), Links(Links), OS(OS) {
    for (const ListedBlock &Block : Hot.Blocks)
      Hottest = std::max(Hottest, Block.Count);
  }

  void write(StringRef Unit);

private:
  void writePartners(StringRef Title, const CallPartners &Partners);
  void writeInstruction(const ListedInstruction &Inst);
  void writeBlock(const ListedBlock &Block);
  std::string idOf(uint32_t Offset) const {
    return formatv("{0}-{1:x-}", FunctionLinks::idOf(Hot.Address), Offset);
  }

  const HotFunction &Hot;
  const FunctionLinks &Links;
  raw_ostream &OS;
  uint64_t Hottest = 1;
};

} // namespace

void FunctionPart::writePartners(StringRef Title,
                                 const CallPartners &Partners) {
  if (!Partners.Total)
    return;
  OS << "<div><h4>" << Title << "</h4><table>";
  for (const CallPartner &Other : Partners.Hottest)
    OS << R"(<tr><td class="number">)" << htmlCount(Other.Count)
       << R"(</td><td class="name">)" << linkTo(Other, Links) << "</td></tr>\n";
  if (size_t More = Partners.Total - Partners.Hottest.size())
    OS << "<tr><td></td><td><em>and " << htmlCount(More)
       << " more</em></td></tr>";
  OS << "</table></div>";
}

void FunctionPart::writeInstruction(const ListedInstruction &Inst) {
  if (Inst.Source)
    OS << R"(<div class="source">)" << htmlPlace(*Inst.Source) << " <b>"
       << htmlText(Inst.SourceText) << "</b></div>";
  OS << "<div>" << htmlText(Inst.Text);
  if (Inst.LocalTarget) {
    auto Target = std::ranges::upper_bound(Hot.Blocks, *Inst.LocalTarget, {},
                                           &ListedBlock::Offset);
    OS << formatv(R"( <a href="#{0}">+{1:x}</a>)", idOf(Target[-1].Offset),
                  *Inst.LocalTarget);
  }
  if (Inst.Callee)
    OS << ' ' << linkTo(*Inst.Callee, Links);
  if (Inst.TakenRatio)
    OS << " <mark>" << htmlShare(*Inst.TakenRatio) << " taken</mark>";
  OS << "</div>\n";
}

void FunctionPart::writeBlock(const ListedBlock &Block) {
  OS << R"(<tr id=")" << idOf(Block.Offset) << R"("><td class="number">)";
  if (!Block.Code.empty())
    OS << htmlCount(Block.Count)
       << htmlBar(double(Block.Count) / double(Hottest));
  OS << R"(</td><td class="number">+)" << htmlHex(Block.Offset) << "</td><td>";
  if (Block.Code.empty())
    OS << "<em>" << htmlSize(Block.Size)
       << (Block.Count ? " with counts up to " + htmlCount(Block.Count)
                       : " with no counts")
       << "</em>";
  for (const ListedInstruction &Inst : Block.Code)
    writeInstruction(Inst);
  OS << "</td></tr>\n";
}

void FunctionPart::write(StringRef Unit) {
  OS << R"(<article id=")" << FunctionLinks::idOf(Hot.Address)
     << R"("><h3 class="name">)" << htmlText(Hot.Name.Short) << "</h3>";
  if (Hot.Name.Whole != Hot.Name.Short)
    OS << R"(<p class="name whole">)" << htmlText(Hot.Name.Whole) << "</p>";
  OS << R"(<p class="note">)" << htmlSize(Hot.Size) << " at "
     << htmlHex(raw(Hot.Address));
  if (Hot.Source)
    OS << ", from " << htmlPlace(*Hot.Source);
  OS << R"(. <a href="#functions">Back to the list</a></p><div class="calls">)";
  writePartners("Called from", Hot.Callers);
  writePartners("Calls", Hot.Callees);
  OS << "</div>";
  if (!Hot.Blocks.empty()) {
    OS << R"(<table class="code"><thead><tr><th class="number">)" << Unit
       << R"(</th><th class="number">Block</th><th>Code</th></tr></thead>)"
       << '\n';
    for (const ListedBlock &Block : Hot.Blocks)
      writeBlock(Block);
    OS << "</table>";
  }
  OS << "</article>\n";
}

void writeFunctionSection(const BinaryReport &Report,
                          const FunctionLinks &Links, raw_ostream &OS) {
  bool HasSources = llvm::any_of(Report.Functions, [](const HotFunction &Hot) {
    return Hot.Source.has_value();
  });
  size_t WithCode =
      llvm::count_if(Report.Functions, [](const HotFunction &Hot) {
        return !Hot.Blocks.empty();
      });
  OS << R"(<section id="functions"><div class="title"><h2>Hottest functions</h2>)"
     << R"(<input type="search" placeholder="Search names and files" aria-label="Search" hidden></div>)"
     << R"(<p class="note">)" << htmlCount(Report.Functions.size()) << " of "
     << htmlCount(Report.SampledFunctions)
     << " are listed and searched. Click one for its calls; "
     << htmlCount(WithCode)
     << " also show their code. Counts from samples are only in proportion to "
        "the true ones. <output></output></p>\n"
     << R"(<div class="scroll"><table class="list"><thead><tr>)"
     << numberHeading("Share", /*IsSorted=*/true) << heading("Function")
     << (HasSources ? heading("Source") : "")
     << numberHeading(Report.HasIpSamples ? "Samples" : "Edges")
     << numberHeading("Bytes") << numberHeading("Address")
     << "</tr></thead><tbody>\n";
  for (const HotFunction &Hot : Report.Functions) {
    OS << "<tr>" << shareCell(double(Hot.Weight) / double(Report.TotalWeight))
       << R"(<td class="name">)" << Links.to(Hot.Address, Hot.Name) << "</td>";
    if (HasSources)
      OS << "<td>" << (Hot.Source ? htmlPlace(*Hot.Source) : "") << "</td>";
    OS << countCell(Hot.Weight) << countCell(Hot.Size)
       << addressCell(Hot.Address) << "</tr>\n";
  }
  OS << "</tbody></table></div>\n";
  for (const HotFunction &Hot : Report.Functions)
    FunctionPart(Hot, Links, OS)
        .write(Report.HasIpSamples ? "Samples" : "Runs");
  OS << "</section>\n";
}

static std::string htmlInlining(std::span<const SourcePlace> Chain) {
  std::string Markup = Chain.empty() ? "" : htmlPlace(Chain.front());
  if (Chain.size() < 2)
    return Markup;
  Markup = "<details><summary>" + Markup + "</summary>";
  for (size_t Outer = 1; Outer < Chain.size(); ++Outer)
    Markup += formatv("<small>{0}, inlined at {1}</small>",
                      htmlText(Chain[Outer - 1].Function.Short),
                      htmlPlace(Chain[Outer]));
  return Markup + "</details>";
}

void writeBranchSection(const BinaryReport &Report, const FunctionLinks &Links,
                        raw_ostream &OS) {
  bool HasSources = llvm::any_of(Report.Branches, [](const HotBranch &Hot) {
    return !Hot.Inlining.empty();
  });
  OS << R"(<section><h2>Hottest branches</h2><div class="scroll"><table class="list"><thead><tr>)"
     << numberHeading("Executions", /*IsSorted=*/true) << heading("Function")
     << (HasSources ? heading("Source") : "") << heading("Kind")
     << numberHeading("Taken")
     << (Report.HasMispredicts ? numberHeading("Mispredicted") : "")
     << numberHeading("Offset") << "</tr></thead><tbody>\n";
  for (const HotBranch &Hot : Report.Branches) {
    OS << "<tr>" << countCell(Hot.Executions) << R"(<td class="name">)"
       << Links.to(LinkAddress(raw(Hot.Address) - Hot.Offset), Hot.Function)
       << "</td>";
    if (HasSources)
      OS << "<td>" << htmlInlining(Hot.Inlining) << "</td>";
    OS << "<td>" << nameOf(Hot.Kind) << "</td>" << shareCell(Hot.TakenRatio);
    if (Hot.Mispredicted)
      OS << countCell(*Hot.Mispredicted);
    OS << numberCell(Hot.Offset, "+" + htmlHex(Hot.Offset)) << "</tr>\n";
  }
  OS << "</tbody></table></div></section>\n";
}

} // namespace zbrs
