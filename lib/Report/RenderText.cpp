//===- RenderText.cpp - An overview for a terminal ------------------------===//

#include "zbrs/Report/Render.h"

#include "llvm/ADT/StringExtras.h"

namespace zbrs {

static void printRow(const auto &Counted, std::string Name, raw_ostream &OS) {
  for (char &C : Name)
    if (llvm::isASCII(C) && !llvm::isPrint(C))
      C = '?';
  OS << formatv("{0,13:N} {1,15:N}  {2}\n", Counted.Samples,
                Counted.BranchEntries, Name);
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

} // namespace zbrs
