//===- ConvertToScript.cpp - From a recording to perf2bolt's text ---------===//

#include "Convert.h"

#include "zbrs/PerfData/BoltScript.h"
#include "zbrs/Support/AtomicOutput.h"

namespace zbrs {

Expected<uint64_t> convertToScript(const ConvertOptions &Options,
                                   std::vector<Diagnostic> &Warnings) {
  const std::string &Path = Options.InputPaths.front();
  if (Error Err =
          checkNotOverwritten(Setting::Output, Options.ScriptPath, Path))
    return Err;
  Expected<std::unique_ptr<Reader>> Input =
      Reader::open(Path, {.Salvage = Options.Inputs.Salvage});
  if (!Input)
    return locate(Path, Input.takeError());
  uint64_t Samples = 0;
  if (Error Err = writeAtomically(Options.ScriptPath, [&](raw_ostream &OS) {
        Error Err =
            writeBoltScript(**Input, Options.countsIps(), OS).moveInto(Samples);
        return Err ? locate(Path, std::move(Err)) : Error::success();
      }))
    return Err;
  for (const auto &[Message, Note, Kind] : (*Input)->Info.Warnings)
    Warnings.push_back({formatv("{0}: {1}", Path, Message), Note});
  return Samples;
}

} // namespace zbrs
