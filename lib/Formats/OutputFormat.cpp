//===- OutputFormat.cpp - The formats that zbrs writes --------------------===//

#include "zbrs/Formats/OutputFormat.h"

#include "Propeller/PropellerWriter.h"
#include "Sample/DebugFile.h"
#include "Sample/SourceProfile.h"

#include "zbrs/Formats/Bolt/Conversion.h"
#include "zbrs/Support/ShellQuote.h"

#include "llvm/ADT/StringExtras.h"

#include <filesystem>

namespace zbrs {

constexpr OutputFormat Formats[] = {
    {"fdata", ".fdata", OutputFormat::Encoding::Fdata, writeAsFdata},
    {"yaml", ".yaml", OutputFormat::Encoding::Yaml, writeAsYaml},
    {"preagg", ".preagg", OutputFormat::Encoding::Preaggregated,
     writeAsPreaggregated},
    {"llvm-sample", ".prof", OutputFormat::Encoding::LlvmBinary},
    {"llvm-sample-text", ".prof.txt", OutputFormat::Encoding::LlvmText},
    {"gcc-afdo", ".afdo", OutputFormat::Encoding::Gcc},
    {"propeller", "", OutputFormat::Encoding::Propeller}};

std::span<const OutputFormat> outputFormats() { return Formats; }

const OutputFormat *findOutputFormat(StringRef Name) {
  const auto *Found = std::ranges::find(Formats, Name, &OutputFormat::Name);
  return Found == std::end(Formats) ? nullptr : Found;
}

std::string listOutputFormats() {
  return llvm::join(llvm::map_range(Formats, std::mem_fn(&OutputFormat::Name)),
                    ", ");
}

Error OutputFormat::check(const ElfFile &File,
                          std::span<const std::string> DebugDirectories) const {
  return isForCompiler()
             ? DebugFile::find(File, *this, DebugDirectories).takeError()
             : Error::success();
}

std::vector<std::string> OutputFormat::listFiles(StringRef Path) const {
  if (isPropeller())
    return {(Path + "_cc_profile.txt").str(), (Path + "_ld_profile.txt").str()};
  return {Path.str()};
}

Expected<size_t>
OutputFormat::write(llvm::ArrayRef<const FlowProfile *> Profiles,
                    std::span<const std::string> DebugDirectories,
                    StringRef Path, FileWriter WriteFile,
                    std::vector<Diagnostic> &Warnings) const {
  for (const FlowProfile *Profile : Profiles)
    if (isForCompiler() && Profile->IsTranslated)
      return fail(
          formatv("llvm-bolt wrote '{0}', and a profile has the offsets "
                  "of the file that it read",
                  Profile->program().file().path()),
          "name the binary as the linker wrote it");
  if (isPropeller())
    return writeForPropeller(*this, Profiles, DebugDirectories, Path, WriteFile,
                             Warnings);
  size_t Functions = 0;
  if (Error Err = WriteFile(Path, [&](raw_ostream &OS) -> Error {
        if (isForCompiler())
          return writeSourceProfile(*this, Profiles, DebugDirectories, OS,
                                    Warnings)
              .moveInto(Functions);
        WriteForBolt(*Profiles.front(), OS);
        Functions = Profiles.front()->original().listFunctions().size();
        return Error::success();
      }))
    return Err;
  return Functions;
}

std::string OutputFormat::spellKernelUse(StringRef Path) const {
  // The kernel's compiler runs in another directory.
  std::error_code Ignored;
  std::string Absolute = std::filesystem::absolute(Path.str(), Ignored);
  return (isPropeller() ? "CLANG_PROPELLER_PROFILE_PREFIX="
                        : "CLANG_AUTOFDO_PROFILE=") +
         shellQuote(Absolute);
}

std::string OutputFormat::spellUse(StringRef Path) const {
  if (std::vector<std::string> Files = listFiles(Path); isPropeller())
    return formatv(
        "-fbasic-block-sections=list={0} "
        "-Wl,--symbol-ordering-file={1},--no-warn-symbol-ordering in place of "
        "the address map (with LTO, also -Wl,--lto-basic-block-sections={0})",
        shellQuote(Files[0]), shellQuote(Files[1]));
  if (isForGcc())
    return "-fauto-profile=" + shellQuote(Path);
  return "-fprofile-sample-use=" + shellQuote(Path) +
         " (for rustc, -Zprofile-sample-use)";
}

std::optional<Diagnostic> warnOfCompilerName(StringRef Path) {
  for (const OutputFormat &Format : Formats)
    if (Format.isForCompiler() && !Format.isPropeller() &&
        Path.ends_with(Format.Extension))
      return Diagnostic{formatv("'{0}' will hold a profile for llvm-bolt, "
                                "which no compiler reads",
                                Path),
                        formatv("for {0}, add {1}={2}",
                                Format.isForGcc() ? "GCC" : "Clang",
                                Setting::ProfileFormat, Format.Name)};
  return std::nullopt;
}

} // namespace zbrs
