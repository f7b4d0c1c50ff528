//===- GivenProfile.cpp - Takes the profile that the user names -----------===//

#include "GivenProfile.h"

#include "OldProfile.h"
#include "SampledProfile.h"
#include "SavedProfile.h"

#include "zbrs/Support/AtomicOutput.h"
#include "zbrs/Support/SignalRelay.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"

namespace zbrs {

static Error checkSavedName(const BinaryPaths &Paths, bool IsYaml) {
  if (Paths.SavedProfile.empty() || Paths.SavesYaml == IsYaml)
    return Error::success();
  return failUsage(
      formatv("'{0}' is {1}, and cannot be saved as the {2} that '{3}' names",
              Paths.Profile, IsYaml ? "YAML" : "fdata",
              IsYaml ? "fdata" : "YAML", Paths.SavedProfile),
      formatv("give {1} a name that ends in {0}, or give {2} the recording",
              IsYaml ? ".yaml" : ".fdata", Setting::SavedProfile,
              Setting::Profile));
}

/// Checks fdata or YAML, and copies it without the BOM, CRs, comments and blank
/// lines that llvm-bolt would trip on, and in the spelling that all versions
/// know.
static Expected<TrainedProfile> copyProfile(const Job &Ctx, StringRef Text) {
  TrainedProfile Copy{Ctx.scratchFile("profile"), false, true};
  Expected<AnyProfile> Given = InputFile(Ctx.Paths.Profile).readProfile();
  if (!Given)
    return Given.takeError();
  Copy.CountsByName = countByName(*Given);
  bool IsYaml = identifyInput(Text) == InputKind::Yaml;
  if (Error Err = checkSavedName(Ctx.Paths, IsYaml))
    return Err;
  std::optional<std::string> Fdata = extractFdata(Text, Ctx.contents());
  if (Fdata)
    Copy.YamlPath = Ctx.scratchFile("profile.yaml");
  Error Err =
      writeAtomically(Fdata ? Copy.YamlPath : Copy.Path, [&](raw_ostream &OS) {
        if (IsYaml)
          OS << "---\n"; // By this llvm-bolt knows YAML.
        for (StringRef Line : llvm::split(Text, '\n')) {
          Line = Line.rtrim();
          if (Line.consume_front("no_brstack") ||
              Line.consume_front("no_lbr")) {
            Copy.HasIpSamples = true;
            OS << "no_lbr" << Line << '\n';
            continue;
          }
          if (Line.ltrim().starts_with("profile-flags:")) {
            Copy.HasIpSamples |= Line.contains("sample");
            auto [Before, After] = Line.split("brstack");
            OS << Before << (Before == Line ? "" : "lbr") << After << '\n';
            continue;
          }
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
    if (Error Err = InputFile(Copy.Path).readProfile().moveInto(*Given))
      return Err;
    Copy.CountsByName = countByName(*Given);
  }
  uint64_t Sum = sumOf(Copy.CountsByName);
  std::optional<bool> Saved = readVerdict(Text, Sum);
  if (Saved.value_or(false))
    Ctx.Hooks.OnStep("amount of data: too little, as when it was saved.");
  Copy.IsWeak = !Copy.HasIpSamples && (Saved ? *Saved : isTiny(Ctx, Sum));
  if (Fdata)
    return Copy;

  Expected<std::optional<TrainedProfile>> Carried = carryOverIfOld(Ctx, *Given);
  if (!Carried)
    return Carried.takeError();
  if (*Carried)
    (*Carried)->IsWeak = Copy.IsWeak;
  return std::move(*Carried).value_or(std::move(Copy));
}

static Expected<ProfileSet> adoptRecording(std::span<const Job> Jobs,
                                           const InputFile &Input) {
  std::vector<Diagnostic> Warnings;
  Expected<InputCounts> Counts = readCounts(
      {&Input, 1},
      {.Use = SampleUse::Either,
       .SplitsHalves = true,
       .OnProgress = [](const ReadProgress &) { return checkInterrupt(); }},
      Warnings);
  llvm::for_each(Warnings, Jobs.front().Hooks.OnWarning);
  if (Counts)
    return convertCounts(Jobs, *Counts, [&](const Job &Ctx, Diagnostic Cause) {
      if (Cause.Kind == FailureKind::OtherBuild)
        Cause.Note.clear();
      if (Cause.Kind == FailureKind::OtherBuild ||
          Cause.Kind == FailureKind::NotSampled)
        Cause.Note += "\n" + (Ctx.Paths.OldBinary.empty()
                                  ? adviseOnOtherBuild()
                                  : "give " + Setting::OldBinary +
                                        " the very file that ran");
      return locate(Input.name(), fail(Cause));
    });
  Diagnostic Cause = takeDiagnostic(Counts.takeError());
  if (Cause.Kind == FailureKind::UnknownFormat)
    return fail(
        "'" + Input.name() + "' is neither a profile nor a recording",
        Setting::Profile +
            " takes fdata, YAML, perf.data, or the text of 'perf script'");
  return fail(Cause);
}

/// \p Jobs all name the same file.
static Expected<ProfileSet> adoptFile(std::span<const Job> Jobs) {
  const std::string &Path = Jobs.front().Paths.Profile;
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
  if (!isTextProfile(Input.kind()))
    return adoptRecording(Jobs, Input);
  if (Jobs.size() > 1)
    return failUsage("'" + Path + "' is the profile of one binary",
                     formatv("for several, give {0} a recording, or the "
                             "directory that {1} wrote",
                             Setting::Profile, Setting::SavedProfile));
  Expected<TrainedProfile> Copy = copyProfile(Jobs.front(), Text);
  if (!Copy)
    return Copy.takeError();
  return ProfileSet{{std::move(*Copy)}};
}

Expected<ProfileSet> adoptProfiles(std::span<const Job> Jobs) {
  if (Jobs.front().Paths.Profile == Jobs.back().Paths.Profile)
    return adoptFile(Jobs);
  ProfileSet All;
  size_t Missing = 0;
  for (const Job &Ctx : Jobs) {
    // None is saved for a binary that did not run.
    Expected<ProfileSet> One =
        !llvm::sys::fs::exists(Ctx.Paths.Profile) && ++Missing < Jobs.size()
            ? ProfileSet{{std::nullopt}}
            : adoptFile({&Ctx, 1});
    if (!One)
      return One;
    All.Profiles.push_back(std::move(One->Profiles.front()));
  }
  return All;
}

} // namespace zbrs
