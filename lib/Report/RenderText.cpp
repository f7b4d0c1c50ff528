//===- RenderText.cpp - Reports for a terminal ----------------------------===//

#include "zbrs/Report/Render.h"

#include "llvm/ADT/StringExtras.h"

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

static void printVerdict(const Verdict &Quality, raw_ostream &OS) {
  OS << "source:          " << printable(Quality.Source) << '\n';
  if (Quality.Samples)
    OS << formatv("samples:         {0:N}\n", *Quality.Samples);
  if (Quality.LostRecords)
    OS << formatv("lost records:    {0:N}\n", *Quality.LostRecords);
  if (Quality.ShareInside)
    OS << formatv("in the binary:   {0:P1}\n", *Quality.ShareInside);
  for (const auto &[What, Count] : Quality.Dropped)
    OS << formatv("left out:        {0:N} {1}\n", Count, What);
  OS << "amount of data:  " << nameOf(Quality.Data) << "\n\n";
  for (StringRef Rest = Quality.Explanation; !Rest.empty();) {
    constexpr size_t Width = 80;
    size_t End = Rest.size() <= Width ? Rest.size() : Rest.rfind(' ', Width);
    OS << Rest.substr(0, End) << '\n';
    Rest = Rest.substr(End).ltrim();
  }
}

static void printFunctions(const BinaryReport &Report, raw_ostream &OS) {
  OS << formatv("\n{0,7} {1,14} {2,9}  function ({3:N} of {4:N})\n", "share",
                Report.HasIpSamples ? "samples" : "edges", "bytes",
                Report.Functions.size(), Report.SampledFunctions);
  for (const HotFunction &Hot : Report.Functions) {
    OS << formatv("{0,7:P1} {1,14:N} {2,9:N}  {3}",
                  double(Hot.Weight) / double(Report.TotalWeight), Hot.Weight,
                  Hot.Size, printable(Hot.Name));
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
                  printable(Hot.Function), Hot.Offset);
    StringRef Lead = "in";
    for (const SourcePlace &Frame : Hot.Inlining) {
      PrintCounts("", "", "");
      OS << formatv("  {0} {1} at {2}\n", std::exchange(Lead, "inlined into"),
                    printable(Frame.Function.empty() ? "?" : Frame.Function),
                    spellPlace(Frame));
    }
  }
}

void renderText(const BinaryReport &Report, raw_ostream &OS) {
  printVerdict(Report.Quality, OS);
  printFunctions(Report, OS);
  if (!Report.Branches.empty())
    printBranches(Report, OS);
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
                  printable(Moved.Name));
  }
}

} // namespace zbrs
