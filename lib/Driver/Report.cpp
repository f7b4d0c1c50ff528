//===- Report.cpp - From a recording to a report --------------------------===//

#include "zbrs/Driver/Report.h"

#include "zbrs/Report/Render.h"
#include "zbrs/Report/Stacks.h"
#include "zbrs/Support/AtomicOutput.h"

namespace zbrs {

static Expected<RecordingInfo> reportStacks(const ReportOptions &Options,
                                            raw_ostream &OS) {
  Expected<std::unique_ptr<Reader>> Input =
      Reader::open(Options.Input, {.Salvage = Options.Salvage});
  if (!Input)
    return Input.takeError();
  if (Error Err = printStacks(**Input, Options.Salvage, OS))
    return Err;
  return std::move((*Input)->Info);
}

static Expected<RecordingInfo> reportOverview(const ReportOptions &Options,
                                              raw_ostream &OS) {
  Expected<FoldedRecording> Recording =
      foldRecording(Options.Input,
                    {.Read = {.Salvage = Options.Salvage}, .WithPlaces = true});
  if (!Recording)
    return Recording.takeError();
  auto Render = Options.Format == ReportFormat::Json ? renderJson : renderText;
  Render(makeOverview(*Recording), OS);
  return std::move(Recording->Info);
}

Error report(const ReportOptions &Options, std::vector<Diagnostic> &Warnings) {
  std::optional<Diagnostic> Problem;
  Error Written = writeAtomically("-", [&](raw_ostream &OS) {
    Expected<RecordingInfo> Info = Options.Format == ReportFormat::Stacks
                                       ? reportStacks(Options, OS)
                                       : reportOverview(Options, OS);
    if (!Info)
      Problem = takeDiagnostic(locate(Options.Input, Info.takeError()));
    else
      for (const auto &[Message, Note] : Info->Warnings)
        Warnings.push_back({Options.Input + ": " + Message, Note});
  });
  return llvm::joinErrors(Problem ? fail(Problem->Message, Problem->Note)
                                  : Error::success(),
                          std::move(Written));
}

} // namespace zbrs
