//===- RenderText.cpp - Reports for a terminal ----------------------------===//

#include "zbrs/Report/Render.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

namespace zbrs {

static std::string printable(std::string Name) {
  for (char &C : Name)
    if (llvm::isASCII(C) && !llvm::isPrint(C))
      C = '?';
  return Name;
}

static void printRow(const auto &Counted, const std::string &Name,
                     raw_ostream &OS) {
  OS << formatv("{0,13:N} {1,15:N}  {2}\n", Counted.Samples,
                Counted.BranchEntries, printable(Name));
}

static void printHeading(StringRef Subject, raw_ostream &OS) {
  OS << formatv("\n{0,13} {1,15}  {2}\n", "samples", "branch entries", Subject);
}

void renderText(const Overview &Report, raw_ostream &OS) {
  OS << formatv("samples:         {0:N}\n"
                "kernel samples:  {1:N}\n"
                "branch entries:  {2:N}\n"
                "lost records:    {3:N}\n",
                Report.Samples, Report.KernelSamples, Report.BranchEntries,
                Report.LostRecords);
  if (Report.Lookaheads)
    OS << formatv("look-aheads:     {0:N}\n", *Report.Lookaheads);
  printHeading("event", OS);
  for (const Overview::Event &Event : Report.Events)
    printRow(Event, Event.Name, OS);
  if (!Report.Objects.empty())
    printHeading("object", OS);
  for (const Overview::Object &Object : Report.Objects)
    printRow(Object,
             Object.Id.empty() ? Object.Path
                               : Object.Path + " (" + Object.Id.toHex() + ")",
             OS);
}

static std::string spellPlace(const SourcePlace &Place) {
  return printable(Place.Line ? formatv("{0}:{1}", Place.File, Place.Line).str()
                              : Place.File);
}

static void printParagraph(StringRef Rest, raw_ostream &OS) {
  constexpr size_t Width = 80;
  OS << '\n';
  while (!Rest.empty()) {
    size_t End = Rest.size() <= Width ? Rest.size() : Rest.rfind(' ', Width);
    OS << Rest.substr(0, End) << '\n';
    Rest = Rest.substr(End).ltrim();
  }
}

static void printVerdict(const Verdict &Quality, raw_ostream &OS) {
  OS << "source:          " << printable(Quality.Source) << '\n';
  if (Quality.Lookaheads)
    OS << formatv("look-aheads:     {0:N}\n", *Quality.Lookaheads);
  else if (Quality.Samples)
    OS << formatv("samples:         {0:N}\n", *Quality.Samples);
  if (Quality.LostRecords)
    OS << formatv("lost records:    {0:N}\n", *Quality.LostRecords);
  if (Quality.ShareInside)
    OS << formatv("in the binary:   {0:P1}\n", *Quality.ShareInside);
  for (const auto &[What, Count] : Quality.Dropped)
    OS << formatv("left out:        {0:N} {1}\n", Count, What);
  for (const std::string &Line : Quality.describeBuilds())
    OS << "builds:          " << printable(Line) << '\n';
  OS << "amount of data:  " << nameOf(Quality.Amount.Data) << '\n';
  printParagraph(Quality.Amount.Explanation, OS);
}

static void printFootprint(const BinaryReport &Report, raw_ostream &OS) {
  const Footprint &Now = Report.Layout.Spread, &Packed = Report.Packed;
  OS << formatv("\n{0,-18}{1,12}{2,11}{3,12}{4,11}\n", "footprint",
                "cache lines", "if packed", "pages", "if packed");
  for (auto [Index, Percent] : llvm::enumerate(Footprint::Percents))
    OS << formatv("{0}% of execution  {1,12:N}{2,11:N}{3,12:N}{4,11:N}\n",
                  Percent, Now.Lines[Index], Packed.Lines[Index],
                  Now.Pages[Index], Packed.Pages[Index]);
  if (std::optional<double> Share = Report.Layout.TakenShare)
    OS << formatv("conditional branches taken: {0:P1}\n", *Share);
  if (std::optional<Outlook> Guess = Report.outlook())
    printParagraph(Guess->Explanation, OS);
}

static void printFunctions(const BinaryReport &Report, raw_ostream &OS) {
  OS << formatv("\n{0,7} {1,14} {2,9}  function ({3:N} of {4:N})\n", "share",
                Report.HasIpSamples ? "samples" : "edges", "bytes",
                Report.Functions.size(), Report.SampledFunctions);
  for (const HotFunction &Hot : Report.Functions) {
    OS << formatv("{0,7:P1} {1,14:N} {2,9:N}  {3}",
                  double(Hot.Weight) / double(Report.TotalWeight), Hot.Weight,
                  Hot.Size, printable(Hot.Name.Short));
    if (Hot.Source)
      OS << " at " << spellPlace(*Hot.Source);
    OS << '\n';
  }
}

static void printBranches(const BinaryReport &Report, raw_ostream &OS) {
  auto PrintCounts = [&](StringRef Runs, StringRef Taken, StringRef Missed) {
    OS << formatv("{0,14} {1,7} ", Runs, Taken);
    if (Report.HasMispredicts)
      OS << formatv("{0,12} ", Missed);
    OS << ' ';
  };
  OS << '\n';
  PrintCounts("executions", "taken", "mispredicts");
  OS << "branch\n";
  for (const HotBranch &Hot : Report.Branches) {
    PrintCounts(formatv("{0:N}", Hot.Executions).str(),
                Hot.TakenRatio ? formatv("{0:P1}", *Hot.TakenRatio).str() : "",
                formatv("{0:N}", Hot.Mispredicted.value_or(0)).str());
    OS << formatv("{0} at {1}+{2:x}\n", nameOf(Hot.Kind),
                  printable(Hot.Function.Short), Hot.Offset);
    StringRef Lead = "in";
    for (const SourcePlace &Frame : Hot.Inlining) {
      PrintCounts("", "", "");
      OS << formatv(
          "  {0} {1} at {2}\n", std::exchange(Lead, "inlined into"),
          printable(Frame.Function.Short.empty() ? "?" : Frame.Function.Short),
          spellPlace(Frame));
    }
  }
}

static void printInstruction(const ListedInstruction &Inst, raw_ostream &OS) {
  if (Inst.Source) {
    std::string Line = formatv("{0,16}{1}:{2}  {3}", "",
                               llvm::sys::path::filename(Inst.Source->File),
                               Inst.Source->Line, Inst.SourceText);
    OS << printable(StringRef(Line).rtrim().str()) << '\n';
  }
  OS << formatv("{0,24}  {1}", formatv("+{0:x}", Inst.Offset), Inst.Text);
  if (Inst.LocalTarget)
    OS << formatv(" +{0:x}", *Inst.LocalTarget);
  if (Inst.Callee)
    OS << ' ' << printable(Inst.Callee->Name.Short);
  if (Inst.TakenRatio)
    OS << formatv("  # {0:P1} taken", *Inst.TakenRatio);
  OS << '\n';
}

static void printInside(const HotFunction &Hot, raw_ostream &OS) {
  OS << "\ninside " << printable(Hot.Name.Whole)
     << formatv(" at {0:x}\n", raw(Hot.Address));
  for (auto [Relation, Partners] :
       {std::pair("from", &Hot.Callers), std::pair("to", &Hot.Callees)}) {
    for (const CallPartner &Other :
         llvm::ArrayRef(Partners->Hottest).take_front(CallPartners::Shown))
      OS << formatv("{0,14:N}  calls {1} {2}\n", Other.Count, Relation,
                    Other.Address ? printable(Other.Name.Short)
                                  : "another file");
    if (Partners->Total > CallPartners::Shown)
      OS << formatv("{0,14}  and {1} {2:N} more\n", "", Relation,
                    Partners->Total - CallPartners::Shown);
  }
  for (const ListedBlock &Block : Hot.Blocks) {
    if (Block.Code.empty())
      OS << formatv("{0,14}  {1:N} bytes that {2}\n", "", Block.Size,
                    Block.Count ? "ran less often" : "have no counts");
    else
      OS << formatv("{0,14:N}  block +{1:x}\n", Block.Count, Block.Offset);
    for (const ListedInstruction &Inst : Block.Code)
      printInstruction(Inst, OS);
  }
}

void renderText(const BinaryReport &Report, raw_ostream &OS) {
  printVerdict(Report.Quality, OS);
  if (!Report.Layout.Spread.empty())
    printFootprint(Report, OS);
  printFunctions(Report, OS);
  if (!Report.Branches.empty())
    printBranches(Report, OS);
  for (const HotFunction &Hot : Report.Functions)
    if (!Hot.Blocks.empty())
      printInside(Hot, OS);
}

void renderText(const ProfileDiff &Diff, raw_ostream &OS) {
  OS << formatv("first:    {0}\nsecond:   {1}\noverlap:  {2:P1} by {3}\n",
                printable(Diff.FirstPath), printable(Diff.SecondPath),
                Diff.Overlap, Diff.HasIpSamples ? "function" : "edge");
  if (!Diff.Functions.empty())
    OS << formatv("\n{0,8} {1,8} {2,8}  function\n", "first", "second",
                  "change");
  for (const ProfileDiff::Movement &Moved : Diff.Functions) {
    double Change = Moved.Second - Moved.First;
    OS << formatv("{0,8:P2} {1,8:P2} {2,8}  {3}\n", Moved.First, Moved.Second,
                  formatv("{0}{1:F2}", Change > 0 ? "+" : "", 100 * Change),
                  printable(Moved.Name.Short));
  }
}

} // namespace zbrs
