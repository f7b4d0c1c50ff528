//===- GivenProfile.cpp - Takes the profile that the user names -----------===//

#include "GivenProfile.h"

#include "SavedProfile.h"

#include "zbrs/Support/AtomicOutput.h"
#include "zbrs/Support/SignalRelay.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MemoryBuffer.h"

namespace zbrs {

static Error checkSavedName(const OptimizeOptions &Options, bool IsYaml) {
  if (Options.SavedProfile.empty() || namesYaml(Options.SavedProfile) == IsYaml)
    return Error::success();
  return failUsage(
      formatv("'{0}' is {1}, and cannot be saved as the {2} that '{3}' names",
              Options.Profile, IsYaml ? "YAML" : "fdata",
              IsYaml ? "fdata" : "YAML", Options.SavedProfile),
      formatv("give {1} a name that ends in {0}, or give {2} the recording",
              IsYaml ? ".yaml" : ".fdata", Setting::SavedProfile,
              Setting::Profile));
}

/// Checks fdata or YAML, and copies it without the BOM, CRs, comments and blank
/// lines that llvm-bolt would trip on.
static Expected<TrainedProfile> copyProfile(const Job &Ctx, StringRef Text) {
  TrainedProfile Copy{Ctx.scratchFile("profile"), false, true};
  if (Error Err =
          readCountsByName(Ctx.Options.Profile).moveInto(Copy.CountsByName))
    return Err;
  bool IsYaml = identifyInput(Text) == InputKind::Yaml;
  if (Error Err = checkSavedName(Ctx.Options, IsYaml))
    return Err;
  std::optional<std::string> Fdata = extractFdata(Text, Ctx.BinaryContents);
  if (Fdata)
    Copy.YamlPath = Ctx.scratchFile("profile.yaml");
  Error Err =
      writeAtomically(Fdata ? Copy.YamlPath : Copy.Path, [&](raw_ostream &OS) {
        if (IsYaml)
          OS << "---\n"; // By this llvm-bolt knows YAML.
        for (StringRef Line : llvm::split(Text, '\n')) {
          Line = Line.rtrim();
          Copy.HasIpSamples |= Line.starts_with("no_lbr") ||
                               (Line.ltrim().starts_with("profile-flags:") &&
                                Line.contains("sample"));
          if (!Line.empty() && Line != "---" && !Line.starts_with("#"))
            OS << Line << '\n';
        }
        return Error::success();
      });
  if (Err)
    return Err;
  if (Fdata) {
    Text = *Fdata;
    if (Error Err = writeAtomically(Copy.Path, Text))
      return Err;
    if (Error Err = readCountsByName(Copy.Path).moveInto(Copy.CountsByName))
      return Err;
  }
  uint64_t Sum = sumOf(Copy.CountsByName);
  std::optional<bool> Saved = readVerdict(Text, Sum);
  if (Saved.value_or(false))
    Ctx.Hooks.OnStep("amount of data: too little, as when it was saved.");
  Copy.IsWeak = !Copy.HasIpSamples && (Saved ? *Saved : isTiny(Ctx, Sum));
  return Copy;
}

Expected<TrainedProfile> adoptProfile(const Job &Ctx, const Binary &Program) {
  const std::string &Path = Ctx.Options.Profile;
  auto File = llvm::MemoryBuffer::getFile(Path, /*IsText=*/false,
                                          /*RequiresNullTerminator=*/false);
  if (!File)
    return failErrno(File.getError().value(), "cannot read '" + Path + "'",
                     "give " + Setting::Profile +
                         " fdata, YAML or a recording");
  StringRef Text = (*File)->getBuffer();
  Text.consume_front("\xef\xbb\xbf");
  Text = Text.ltrim();
  if (Text.empty())
    return fail("the profile '" + Path + "' is empty",
                "leave out " + Setting::Profile +
                    ", and give a workload to record");
  InputFile Input(Path);
  if (isTextProfile(Input.kind()))
    return copyProfile(Ctx, Text);

  std::vector<Diagnostic> Warnings;
  Expected<InputCounts> Counts = readCounts(
      {&Input, 1},
      {.Use = SampleUse::Either,
       .SplitsHalves = true,
       .OnProgress = [](const ReadProgress &) { return checkInterrupt(); }},
      Warnings);
  llvm::for_each(Warnings, Ctx.Hooks.OnWarning);
  if (Counts)
    return convertCounts(Ctx, Program, *Counts, [&](Error Err) {
      return locate(Path, std::move(Err));
    });
  Diagnostic Cause = takeDiagnostic(Counts.takeError());
  if (Cause.Kind == FailureKind::UnknownFormat)
    return fail(
        "'" + Path + "' is neither a profile nor a recording",
        Setting::Profile +
            " takes fdata, YAML, perf.data, or the text of 'perf script'");
  return fail(Cause);
}

} // namespace zbrs
